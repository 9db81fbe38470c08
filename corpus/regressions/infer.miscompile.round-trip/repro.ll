; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: addrspacecast ptr {{%[^ ,)]+}} to ptr addrspace(3)

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(i1 %c, ptr addrspace(5) %p, i1 %c2, ptr addrspace(3) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  %cast2 = addrspacecast ptr addrspace(5) %p to ptr
  %sel = select i1 %c2, ptr %cast2, ptr %cast
  %int = ptrtoint ptr %sel to i32
  %ptr = inttoptr i32 %int to ptr
  %sel2 = select i1 %c, ptr %ptr, ptr %cast2
  %val = load i8, ptr %sel2, align 1
  ret void
}
