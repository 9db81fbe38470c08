; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call <2 x ptr> @llvm.masked.gather.v2p0.v2p3(<2 x ptr addrspace(3)> align 1 {{%[^ ,)]+}}, <2 x i1> {{%[^ ,)]+}}, <2 x ptr> {{%[^ ,)]+}}){{( #[0-9]+)?$}}
; CHECK-NOT: call <2 x ptr> @llvm.masked.gather.v2p0.v2p3(<2 x ptr addrspace(3)> {{%[^ ,)]+}}, i32 1, <2 x i1> {{%[^ ,)]+}}, <2 x ptr> {{%[^ ,)]+}}){{( #[0-9]+)?$}}

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(<2 x ptr addrspace(3)> %p, <2 x i1> %c, <2 x ptr> %p2) {
entry:
  %cast = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  %call = call <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr> %p2, i32 1, <2 x i1> %c, <2 x ptr> %cast)
  %gep = getelementptr i8, <2 x ptr> %cast, i64 1
  ret void
}

declare <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x ptr>)
