; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call <2 x ptr> @llvm.masked.gather.v2p0.v2p3(<2 x ptr addrspace(3)> {{%[^ ,)]+}}, <2 x i1> {{%[^ ,)]+}}, <2 x ptr> {{%[^ ,)]+}}){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(<2 x i1> %c, <2 x ptr addrspace(3)> %p, <2 x ptr> %p2) {
entry:
  %cast = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  %sel = select <2 x i1> %c, <2 x ptr> %cast, <2 x ptr> %p2
  %call = call <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr> %sel, <2 x i1> %c, <2 x ptr> %cast)
  ret void
}

declare <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr>, <2 x i1>, <2 x ptr>)
