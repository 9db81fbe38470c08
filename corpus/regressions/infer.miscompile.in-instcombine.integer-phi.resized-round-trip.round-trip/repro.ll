; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: phi ptr [ {{%[^ ,)]+}}, {{%[^ ,)]+}} ], [ {{%[^ ,)]+}}, {{%[^ ,)]+}} ]

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define ptr @f(i1 %c, ptr %p, ptr %p2, i1 %c2, i64 %n) {
entry:
  %int = ptrtoint ptr %p2 to i64
  br i1 %c, label %bb1, label %bb2
bb1:
  %phi = phi i64 [ %int, %entry ], [ %int2, %bb2 ]
  %ptr = inttoptr i64 %phi to ptr
  %gep = getelementptr i8, ptr %ptr, i64 1
  call void (...) @use(ptr %gep)
  br i1 %c, label %bb2, label %bb3
bb2:
  %ptr2 = inttoptr i64 %n to ptr addrspace(3)
  %int2 = ptrtoint ptr addrspace(3) %ptr2 to i64
  br i1 %c2, label %bb3, label %bb1
bb3:
  ret ptr %p
}

declare void @use(...)
