; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: addrspacecast ptr addrspace(101) {{%[^ ,)]+}} to ptr addrspace(1)

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptr addrspace(1) @f(ptr addrspace(101) %p) {
entry:
  %cast = addrspacecast ptr addrspace(101) %p to ptr
  %cast2 = addrspacecast ptr %cast to ptr addrspace(1)
  ret ptr addrspace(1) %cast2
}
