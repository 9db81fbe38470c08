; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: select i1 {{%[^ ,)]+}}, i8 {{%[^ ,)]+}}, i8 {{%[^ ,)]+}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define i8 @f(i1 %c, ptr dereferenceable(1) %p, ptr addrspace(3) dereferenceable(1) %p2) {
entry:
  %cast = addrspacecast ptr %p to ptr addrspace(3)
  %sel = select i1 %c, ptr addrspace(3) %cast, ptr addrspace(3) %p2
  %val = load i8, ptr addrspace(3) %sel, align 1
  ret i8 %val
}
