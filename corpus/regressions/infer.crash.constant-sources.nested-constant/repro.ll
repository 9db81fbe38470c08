; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

@g6 = external addrspace(6) constant [64 x i64], align 8

define ptr @f(i1 %c) {
entry:
  %gep = getelementptr i8, ptr null, i64 1
  %sel = select i1 %c, ptr getelementptr (i64, ptr addrspacecast (ptr addrspace(6) @g6 to ptr), i64 2), ptr %gep
  ret ptr %sel
}
