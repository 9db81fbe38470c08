; RUN: opt -disable-output -passes='function(require<domtree>,infer-address-spaces)' < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr %p) personality ptr @personality {
entry:
  %call = call i1 @llvm.amdgcn.is.private(ptr %p)
  call void @llvm.assume(i1 %call)
  %call2 = invoke ptr @get.p0() to label %bb3 unwind label %bb1
bb1:
  %pad = catchswitch within none [label %bb2] unwind to caller
bb2:
  %phi = phi ptr [ %p, %bb1 ]
  %pad2 = catchpad within %pad []
  %val = load i8, ptr %phi, align 1
  ret void
bb3:
  ret void
}

declare i1 @llvm.amdgcn.is.private(ptr)
declare void @llvm.assume(i1)
declare ptr @get.p0()
declare i32 @personality(...)
