; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define ptr @f(ptr addrspace(3) %p, i1 %c, i1 %c2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br i1 %c, label %bb1, label %bb2
bb1:
  %phi = phi ptr [ null, %entry ], [ %phi, %bb1 ]
  br i1 %c2, label %bb2, label %bb1
bb2:
  %phi2 = phi ptr [ %cast, %entry ], [ %phi, %bb1 ]
  ret ptr %phi2
}
