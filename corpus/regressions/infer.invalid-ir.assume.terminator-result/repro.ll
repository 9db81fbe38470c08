; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f() {
entry:
  %call = callbr ptr asm sideeffect "", "=r,!i"() to label %bb2 [label %bb1]
bb1:
  ret void
bb2:
  %phi = phi ptr [ %call, %entry ]
  %call2 = call i1 @llvm.amdgcn.is.private(ptr %call)
  call void @llvm.assume(i1 %call2)
  %val = load i8, ptr %phi, align 1
  ret void
}

declare i1 @llvm.amdgcn.is.private(ptr)
declare void @llvm.assume(i1)
