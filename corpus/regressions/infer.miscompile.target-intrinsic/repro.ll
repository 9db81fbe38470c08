; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.amdgcn.load.to.lds.p6(ptr addrspace(6) {{%[^ ,)]+}}, ptr addrspace(3) {{%[^ ,)]+}}, i32 4, i32 0, i32 0){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(6) %p, ptr addrspace(3) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(6) %p to ptr
  call void @llvm.amdgcn.load.to.lds.p0(ptr %cast, ptr addrspace(3) %p2, i32 4, i32 0, i32 0)
  ret void
}

declare void @llvm.amdgcn.load.to.lds.p0(ptr, ptr addrspace(3), i32, i32, i32)
