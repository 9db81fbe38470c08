; RUN: opt -disable-output -passes=instcombine < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define <2 x ptr> @f(<2 x i64> %n, <2 x ptr> %p) {
entry:
  %masked = call <2 x ptr> @llvm.ptrmask.v2p0.v2i64(<2 x ptr> %p, <2 x i64> <i64 -4294967296, i64 -4294967296>)
  %gep = getelementptr i64, <2 x ptr> %masked, <2 x i32> <i32 7, i32 7>
  %or = or <2 x i64> %n, <i64 -32, i64 -32>
  %masked2 = call <2 x ptr> @llvm.ptrmask.v2p0.v2i64(<2 x ptr> %gep, <2 x i64> %or)
  ret <2 x ptr> %masked2
}

declare <2 x ptr> @llvm.ptrmask.v2p0.v2i64(<2 x ptr>, <2 x i64>)
