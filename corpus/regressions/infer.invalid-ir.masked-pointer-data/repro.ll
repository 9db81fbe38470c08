; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(<2 x ptr addrspace(3)> %p, <2 x i1> %c, ptr %p2) {
entry:
  %cast = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  call void @llvm.masked.store.v2p0.p0(<2 x ptr> %cast, ptr %p2, i32 1, <2 x i1> %c)
  %gep = getelementptr i8, <2 x ptr> %cast, i64 1
  ret void
}

declare void @llvm.masked.store.v2p0.p0(<2 x ptr>, ptr, i32, <2 x i1>)
