; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load i8, ptr addrspace(3) {{%[^ ,)]+}}, align 1

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(ptr addrspace(3) %p, i1 %c, ptr addrspace(5) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br i1 %c, label %bb2, label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %gep, %bb2 ]
  %int = ptrtoint ptr %phi to i32
  %ptr = inttoptr i32 %int to ptr
  %val = load i8, ptr %ptr, align 1
  ret void
bb2:
  %cast2 = addrspacecast ptr addrspace(5) %p2 to ptr
  %gep = getelementptr i8, ptr %cast2, i64 1
  br label %bb1
}
