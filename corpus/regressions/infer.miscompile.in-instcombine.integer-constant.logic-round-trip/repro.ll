; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret i1 true

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

@g3 = addrspace(3) global [64 x i64] undef, align 8

define i1 @f() {
entry:
  %int = ptrtoint ptr addrspace(3) @g3 to i64
  %add = add i64 %int, 8
  %ptr = inttoptr i64 %add to ptr
  %cmp = icmp eq ptr addrspacecast (ptr addrspace(3) inttoptr (i64 add (i64 ptrtoint (ptr addrspace(3) @g3 to i64), i64 8) to ptr addrspace(3)) to ptr), %ptr
  ret i1 %cmp
}
