; RUN: opt -S -passes=gvn < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: entry:{{.*[[:space:]]+}}%cast = addrspacecast ptr addrspace(3) %p3 to ptr{{.*[[:space:]]+}}store i8 1, ptr addrspace(3) %p, align 1{{.*[[:space:]]+}}store i8 2, ptr %cast, align 1{{.*[[:space:]]+}}store i8 1, ptr addrspace(3) %p2, align 1{{.*[[:space:]]+}}ret void{{.*[[:space:]]+}}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @f(ptr addrspace(3) %p, ptr addrspace(3) %p2, ptr addrspace(3) %p3) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p3 to ptr
  store i8 1, ptr addrspace(3) %p, align 1
  store i8 2, ptr %cast, align 1
  %val = load i8, ptr addrspace(3) %p, align 1
  store i8 %val, ptr addrspace(3) %p2, align 1
  ret void
}
