; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call i32 @llvm.amdgcn.atomic.inc.i32.p5(ptr addrspace(5) {{%[^ ,)]+}}, i32 {{%[^ ,)]+}}, i32 2, i32 0, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(5) %p, i32 %n) {
entry:
  %cast = addrspacecast ptr addrspace(5) %p to ptr
  %call = call i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr %cast, i32 %n, i32 2, i32 0, i1 false)
  ret void
}

declare i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr, i32, i32, i32, i1)
