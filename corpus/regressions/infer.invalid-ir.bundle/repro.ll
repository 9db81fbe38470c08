; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(ptr addrspace(3) %p, <2 x i1> %c, <2 x ptr> %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %call = call <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr> %p2, i32 1, <2 x i1> %c, <2 x ptr> %p2) [ "keep"(ptr %cast) ]
  %val = load i8, ptr %cast, align 1
  ret void
}

declare <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x ptr>)
