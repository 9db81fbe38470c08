; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call ptr addrspace(3) @llvm.ptrmask.p3.i32(ptr addrspace(3) {{%[^ ,)]+}}, i32 {{%[^ ,)]+}}){{( #[0-9]+)?$}}

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define ptr @f(ptr addrspace(3) %p, i32 %n) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %masked = call ptr @llvm.ptrmask.p0.i32(ptr %cast, i32 %n)
  ret ptr %masked
}

declare ptr @llvm.ptrmask.p0.i32(ptr, i32)
