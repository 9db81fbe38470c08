; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memset.p5.i32(ptr addrspace(5) @g5, i8 42, i32 8, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

@g5 = addrspace(5) global [64 x i64] undef, align 8

define void @f(ptr %p) {
entry:
  %val = load i8, ptr addrspacecast (ptr addrspace(5) @g5 to ptr), align 1
  call void @llvm.memset.p0.i32(ptr %p, i8 42, i32 8, i1 false) [ "keep"(ptr addrspacecast (ptr addrspace(5) @g5 to ptr)) ]
  unreachable
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
