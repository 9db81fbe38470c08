; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: select i1 {{%[^ ,)]+}}, ptr addrspace(3) addrspacecast (ptr getelementptr inbounds (i64, ptr @g0, i64 1) to ptr addrspace(3)), ptr addrspace(3) {{%[^ ,)]+}}

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

@g0 = global [64 x i64] undef, align 8

define ptr @f(i1 %c, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %sel = select i1 %c, ptr getelementptr inbounds (i64, ptr @g0, i64 1), ptr %cast
  ret ptr %sel
}
