; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

@g1 = addrspace(1) global [64 x i64] undef, align 8

define void @f() {
entry:
  %cast = addrspacecast ptr addrspacecast (ptr addrspace(1) getelementptr (i64, ptr addrspace(1) @g1, i64 8) to ptr) to ptr addrspace(1)
  %val = load i8, ptr getelementptr (i64, ptr addrspacecast (ptr addrspace(1) @g1 to ptr), i64 8), align 1
  ret void
}
