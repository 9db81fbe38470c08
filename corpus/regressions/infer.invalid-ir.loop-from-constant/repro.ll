; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

define void @f(ptr addrspace(3) %p, i1 %c) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
  br label %bb1
bb1:
  %phi = phi ptr addrspace(4) [ null, %entry ], [ %phi, %bb1 ]
  %sel = select i1 %c, ptr addrspace(4) %cast, ptr addrspace(4) %phi
  %val = load i8, ptr addrspace(4) %sel, align 1
  br label %bb1
}
