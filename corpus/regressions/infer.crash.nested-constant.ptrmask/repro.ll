; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define ptr @f(ptr addrspace(3) %p, i64 %n, i1 %c) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %cast, i64 %n)
  %sel = select i1 %c, ptr getelementptr (i64, ptr addrspacecast (ptr addrspace(3) null to ptr), i64 1), ptr %masked
  ret ptr %sel
}

declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
