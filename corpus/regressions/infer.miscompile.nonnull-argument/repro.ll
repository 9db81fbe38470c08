; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call i64 @llvm.objectsize.i64.p3(ptr addrspace(3) noundef nonnull {{%[^ ,)]+}}, i1 true, i1 false, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %call = call i64 @llvm.objectsize.i64.p0(ptr noundef nonnull %cast, i1 true, i1 false, i1 false)
  ret void
}

declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)
