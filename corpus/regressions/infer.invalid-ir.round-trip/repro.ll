; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(3) %p, ptr addrspace(3) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  %cast2 = addrspacecast ptr addrspace(3) %p to ptr
  br label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %ptr, %bb1 ]
  %val = load i8, ptr %phi, align 1
  %int = ptrtoint ptr %cast2 to i64
  %ptr = inttoptr i64 %int to ptr
  br label %bb1
}
