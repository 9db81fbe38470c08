; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memset.p3.i64(ptr addrspace(3) {{%[^ ,)]+}}, i8 42, i64 8, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define ptr @f(ptr %p, ptr addrspace(3) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  call void @llvm.memset.p0.i64(ptr %p, i8 42, i64 8, i1 false) [ "keep"(ptr %cast) ]
  ret ptr %cast
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
