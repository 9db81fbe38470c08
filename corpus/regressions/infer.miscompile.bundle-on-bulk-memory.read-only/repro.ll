; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: call void @llvm.memset.p4.i32(ptr addrspace(4) {{%[^ ,)]+}}, i8 42, i32 8, i1 false){{( #[0-9]+)?$}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define ptr @f(ptr %p) {
entry:
  %cast = addrspacecast ptr %p to ptr addrspace(4)
  %cast2 = addrspacecast ptr addrspace(4) %cast to ptr
  call void @llvm.memset.p0.i32(ptr %p, i8 42, i32 8, i1 false) [ "keep"(ptr %cast2) ]
  ret ptr %cast2
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
