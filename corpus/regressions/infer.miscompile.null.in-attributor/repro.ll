; RUN: opt -S -passes=attributor < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: icmp eq ptr addrspace(3) {{%[^ ,)]+}}, null

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define i1 @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr null to ptr addrspace(3)
  %cmp = icmp eq ptr addrspace(3) %p, %cast
  ret i1 %cmp
}
