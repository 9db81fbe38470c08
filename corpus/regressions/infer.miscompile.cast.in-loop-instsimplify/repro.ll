; RUN: opt -S -passes=loop-instsimplify < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: phi i32 [ 0, {{%[^ ,)]+}} ]

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

define i32 @f(ptr addrspace(3) %p, i1 %c) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
  br label %bb1
bb1:
  %int = ptrtoint ptr addrspace(4) %cast to i32
  %int2 = ptrtoint ptr addrspace(3) %p to i32
  %sub = sub i32 %int, %int2
  br i1 %c, label %bb2, label %bb1
bb2:
  ret i32 %sub
}
