; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret i64 0

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i64 @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %int = ptrtoint ptr addrspace(3) %p to i64
  %int2 = ptrtoint ptr %cast to i64
  %sub = sub i64 %int, %int2
  ret i64 %sub
}
