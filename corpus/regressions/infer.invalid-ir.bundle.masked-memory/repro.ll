; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(<2 x i1> %c, ptr addrspace(3) %p, <2 x ptr> %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> <i32 39, i32 39>, <2 x ptr> %p2, i32 1, <2 x i1> %c) [ "keep"(ptr %cast) ]
  %val = load i8, ptr %cast, align 1
  ret void
}

declare void @llvm.masked.scatter.v2i32.v2p0(<2 x i32>, <2 x ptr>, i32, <2 x i1>)
