; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: addrspacecast ptr {{%[^ ,)]+}} to ptr addrspace(3)

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptr @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %int = ptrtoint ptr %cast to i32
  %xor = xor i32 %int, 8
  %ptr = inttoptr i32 %xor to ptr
  ret ptr %ptr
}
