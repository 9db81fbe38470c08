; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memset.p3.i64(ptr addrspace(3) {{%[^ ,)]+}}, i8 42, i64 0, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr %p, ptr addrspace(3) %p2, ptr %p3) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  call void @llvm.memset.inline.p0.i64(ptr %cast, i8 42, i64 0, i1 false) [ "keep"(ptr %p) ]
  call void @llvm.memset.inline.p0.i64(ptr %p3, i8 42, i64 8, i1 false) [ "keep"(ptr %p) ]
  ret void
}

declare void @llvm.memset.inline.p0.i64(ptr, i8, i64, i1)
