; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %val, %bb1 ]
  %val = load ptr, ptr %phi, align 1
  %call = call i1 @llvm.amdgcn.is.shared(ptr %val)
  call void @llvm.assume(i1 %call)
  br label %bb1
}

declare i1 @llvm.amdgcn.is.shared(ptr)
declare void @llvm.assume(i1)
