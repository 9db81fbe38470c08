; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: icmp eq ptr addrspace(3) {{%[^ ,)]+}}, addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(3))

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

@g1 = addrspace(1) global [64 x i64] undef, align 8

define i1 @f(ptr addrspace(3) %p) {
entry:
  %cmp = icmp eq ptr addrspace(4) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(4)), inttoptr (i32 ptrtoint (ptr addrspace(4) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(4)) to i32) to ptr addrspace(4))
  %cast = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
  %cmp2 = icmp eq ptr addrspace(4) %cast, inttoptr (i32 ptrtoint (ptr addrspace(4) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(4)) to i32) to ptr addrspace(4))
  ret i1 %cmp2
}
