; RUN: opt -S -passes=dse < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: entry:{{.*[[:space:]]+}}%gep = getelementptr i8, ptr addrspace(4) %p, i64 1{{.*[[:space:]]+}}store i32 60, ptr addrspace(4) %gep, align 1{{.*[[:space:]]+}}ret void{{.*[[:space:]]+}}}

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

define void @f(float %x, ptr addrspace(4) %p, i32 %n) {
entry:
  %gep = getelementptr i8, ptr addrspace(4) %p, i64 1
  %masked = call align 16 ptr addrspace(4) @llvm.ptrmask.p4.i32(ptr addrspace(4) %gep, i32 %n)
  store float %x, ptr addrspace(4) %masked, align 1
  store i32 60, ptr addrspace(4) %gep, align 1
  ret void
}

declare ptr addrspace(4) @llvm.ptrmask.p4.i32(ptr addrspace(4), i32)
