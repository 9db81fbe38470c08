; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %bb1, label %bb1
bb1:
  %phi = phi ptr [ %p, %entry ], [ %p, %entry ]
  %call = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @llvm.assume(i1 %call)
  %val = load i8, ptr %phi, align 1
  ret void
}

declare i1 @llvm.amdgcn.is.shared(ptr)
declare void @llvm.assume(i1)
