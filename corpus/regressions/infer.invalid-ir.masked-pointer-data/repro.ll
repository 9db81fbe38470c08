; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(<2 x i1> %c, <2 x ptr addrspace(3)> %p, ptr %p2) {
entry:
  %cast = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  %gep = getelementptr i8, <2 x ptr> %cast, i64 1
  %call = call <2 x ptr> @llvm.masked.load.v2p0.p0(ptr %p2, i32 1, <2 x i1> %c, <2 x ptr> %cast)
  ret void
}

declare <2 x ptr> @llvm.masked.load.v2p0.p0(ptr, i32, <2 x i1>, <2 x ptr>)
