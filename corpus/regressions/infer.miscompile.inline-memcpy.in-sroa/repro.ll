; RUN: opt -S -passes=sroa < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memcpy.p5.p3.i32(ptr addrspace(5) align 1 {{%[^ ,)]+}}, ptr addrspace(3) align 1 {{%[^ ,)]+}}, i32 32, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(3) %p) {
entry:
  %slot = alloca [64 x i8], align 1, addrspace(5)
  call void @llvm.memcpy.inline.p5.p3.i32(ptr addrspace(5) %slot, ptr addrspace(3) %p, i32 32, i1 false)
  ret void
}

declare void @llvm.memcpy.inline.p5.p3.i32(ptr addrspace(5), ptr addrspace(3), i32, i1)
