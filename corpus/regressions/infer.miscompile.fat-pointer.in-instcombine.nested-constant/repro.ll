; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load i8, ptr addrspacecast (ptr addrspace(7) getelementptr (i8, ptr addrspace(7) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(7)), i32 16) to ptr), align 1

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

@g1 = addrspace(1) global [64 x i64] undef, align 8
@g7 = addrspace(7) global [64 x i64] undef, align 8

define i8 @f(i1 %c) {
entry:
  %sel = select i1 %c, ptr addrspacecast (ptr addrspace(7) getelementptr (i64, ptr addrspace(7) addrspacecast (ptr addrspacecast (ptr addrspace(1) @g1 to ptr) to ptr addrspace(7)), i64 2) to ptr), ptr addrspacecast (ptr addrspace(7) @g7 to ptr)
  %val = load i8, ptr %sel, align 1
  ret i8 %val
}
