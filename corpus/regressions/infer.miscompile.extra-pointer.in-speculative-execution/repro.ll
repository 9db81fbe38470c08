; RUN: opt -S -passes=speculative-execution < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: entry:{{.*[[:space:]]+}}%call = call ptr addrspace(3) @llvm.amdgcn.make.buffer.rsrc.p3.p0(ptr %p, i16 0, i64 %n, i32 0) [ "keep"(ptr %p) ]{{.*[[:space:]]+}}br i1 %c, label %bb1, label %bb2{{.*[[:space:]]+}}bb1:{{.*[[:space:]]+}}br label %bb2{{.*[[:space:]]+}}bb2:{{.*[[:space:]]+}}ret void{{.*[[:space:]]+}}}

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(i1 %c, i64 %n, ptr %p) {
entry:
  br i1 %c, label %bb1, label %bb2
bb1:
  %call = call ptr addrspace(3) @llvm.amdgcn.make.buffer.rsrc.p8.p0(ptr %p, i16 0, i64 %n, i32 0) [ "keep"(ptr %p) ]
  br label %bb2
bb2:
  ret void
}

declare ptr addrspace(3) @llvm.amdgcn.make.buffer.rsrc.p8.p0(ptr, i16, i64, i32)
