; RUN: opt -S -passes=attributor < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: void @f(ptr addrspace(3) nocapture nofree nonnull readnone dereferenceable(1) {{%[^ ,)]+}})
; CHECK-NOT: void @f(ptr addrspace(3) nofree nonnull readnone captures(none) dereferenceable(1) {{%[^ ,)]+}})

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %val = load i8, ptr %cast, align 1
  ret void
}
