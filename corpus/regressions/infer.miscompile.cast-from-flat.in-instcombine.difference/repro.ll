; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret i32 0

target datalayout = "e-i64:64-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define i32 @f(ptr addrspace(4) %p) {
entry:
  %cast = addrspacecast ptr addrspace(4) %p to ptr addrspace(3)
  %int = ptrtoint ptr addrspace(4) %p to i32
  %int2 = ptrtoint ptr addrspace(3) %cast to i32
  %sub = sub i32 %int, %int2
  ret i32 %sub
}
