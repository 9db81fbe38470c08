; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define void @f(<2 x i1> %c, <2 x ptr addrspace(4)> %p, ptr addrspace(3) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr addrspace(4)
  %val = load i8, ptr addrspace(4) %cast, align 1
  call void @llvm.masked.scatter.v2i32.v2p4(<2 x i32> <i32 25, i32 25>, <2 x ptr addrspace(4)> %p, i32 1, <2 x i1> %c) [ "keep"(ptr addrspace(4) %cast) ]
  ret void
}

declare void @llvm.masked.scatter.v2i32.v2p4(<2 x i32>, <2 x ptr addrspace(4)>, i32, <2 x i1>)
