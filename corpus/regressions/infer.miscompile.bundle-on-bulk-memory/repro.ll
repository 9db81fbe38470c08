; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memcpy.p0.p3.i64(ptr {{%[^ ,)]+}}, ptr addrspace(3) {{%[^ ,)]+}}, i64 4, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr %p, ptr addrspace(3) %p2, ptr %p3) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %p3, ptr %cast, i64 4, i1 false) [ "keep"(ptr %p) ]
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
