; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(i1 %c, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %phi, %bb1 ], [ %phi, %bb1 ]
  %val = load i8, ptr %phi, align 1
  br i1 %c, label %bb1, label %bb1
}
