; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memset.p3.i32(ptr addrspace(3) {{%[^ ,)]+}}, i8 42, i32 4, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  call void @llvm.memset.inline.p0.i32(ptr %cast, i8 42, i32 4, i1 false)
  ret void
}

declare void @llvm.memset.inline.p0.i32(ptr, i8, i32, i1)
