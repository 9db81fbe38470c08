; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load i64, ptr addrspace(4) addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) addrspacecast (ptr @g0 to ptr addrspace(3)), i32 1) to ptr addrspace(4)), align 1

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

@g0 = global [64 x i64] undef, align 8
@g1 = addrspace(1) global [64 x i64] undef, align 8

define i64 @f(i1 %c) {
entry:
  %gep = getelementptr i8, ptr addrspace(3) addrspacecast (ptr @g0 to ptr addrspace(3)), i64 1
  %cast = addrspacecast ptr addrspace(3) %gep to ptr addrspace(4)
  %cast2 = addrspacecast ptr addrspace(1) @g1 to ptr addrspace(4)
  %sel = select i1 %c, ptr addrspace(4) %cast2, ptr addrspace(4) %cast
  %val = load i64, ptr addrspace(4) %sel, align 1
  ret i64 %val
}
