; RUN: opt -S -passes=instsimplify < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret i32 0

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %int = ptrtoint ptr addrspace(3) %p to i32
  %int2 = ptrtoint ptr %cast to i32
  %sub = sub i32 %int, %int2
  ret i32 %sub
}
