; RUN: opt -S -passes=sroa < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memset.p0.i32(ptr align 8 {{%[^ ,)]+}}, i8 42, i32 8, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr addrspace(3) %p) {
entry:
  %slot = alloca [32 x i64], align 8
  call void @llvm.memcpy.p0.p4.i64(ptr %slot, ptr addrspace(3) %p, i64 256, i1 false)
  call void @llvm.memset.inline.p0.i32(ptr %slot, i8 42, i32 8, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p4.i64(ptr, ptr addrspace(3), i64, i1)
declare void @llvm.memset.inline.p0.i32(ptr, i8, i32, i1)
