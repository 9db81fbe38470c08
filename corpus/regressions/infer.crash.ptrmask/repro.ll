; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define void @f(ptr addrspace(3) %p, i64 %n) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
  br label %bb1
bb1:
  %phi = phi ptr addrspace(4) [ %cast, %entry ], [ %masked, %bb1 ]
  %masked = call ptr addrspace(4) @llvm.ptrmask.p4.i64(ptr addrspace(4) %phi, i64 %n)
  br label %bb1
}

declare ptr addrspace(4) @llvm.ptrmask.p4.i64(ptr addrspace(4), i64)
