; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: getelementptr i8, ptr addrspace(6) {{%[^ ,)]+}}, i64 1

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define ptr @f(ptr addrspace(6) %p) {
entry:
  %cast = addrspacecast ptr addrspace(6) %p to ptr
  %gep = getelementptr i8, ptr %cast, i64 1
  %gep2 = getelementptr i8, ptr %gep, i64 1
  ret ptr %gep
}
