; RUN: opt -disable-output -passes=instcombine < %s

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g101 = external addrspace(101) constant [64 x i64], align 8

define void @f(<2 x i1> %c, <2 x ptr addrspace(3)> %p, ptr %p2) {
entry:
  %cast = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  %cast2 = addrspacecast ptr addrspace(101) @g101 to ptr
  %call = call <2 x ptr> @llvm.masked.load.v2p0.p0(ptr %cast2, <2 x i1> %c, <2 x ptr> %cast) [ "keep"(ptr %p2) ]
  ret void
}

declare <2 x ptr> @llvm.masked.load.v2p0.p0(ptr, <2 x i1>, <2 x ptr>)
