; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load volatile i8, ptr addrspace(5) {{%[^ ,)]+}}, align 1

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr addrspace(5) %p) {
entry:
  %cast = addrspacecast ptr addrspace(5) %p to ptr
  %val = load volatile i8, ptr %cast, align 1
  ret void
}
