; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: icmp eq ptr addrspace(3) {{%[^ ,)]+}}, addrspacecast (ptr inttoptr (i64 4096 to ptr) to ptr addrspace(3))

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i1 @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %cmp = icmp eq ptr %cast, inttoptr (i64 4096 to ptr)
  ret i1 %cmp
}
