; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

@g4 = external addrspace(4) constant [64 x i64], align 8

define ptr @f() {
entry:
  br label %bb1
bb1:
  %phi = phi ptr [ getelementptr inbounds (i64, ptr addrspacecast (ptr addrspace(4) @g4 to ptr), i64 1), %entry ], [ %gep, %bb2 ]
  ret ptr %phi
bb2:
  %gep = getelementptr i8, ptr %gep, i64 1
  br label %bb1
}
