; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load i8, ptr addrspace(3) {{%[^ ,)]+}}, align 1

target datalayout = "e-i64:64-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

@g4 = addrspace(4) global [64 x i64] undef, align 8

define void @f(i1 %c, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
  %sel = select i1 %c, ptr addrspace(4) %cast, ptr addrspace(4) getelementptr (i64, ptr addrspace(4) @g4, i64 1)
  %val = load i8, ptr addrspace(4) %sel, align 1
  ret void
}
