; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: entry:{{.*[[:space:]]+}}br label %bb1{{.*[[:space:]]+}}bb1:{{.*[[:space:]]+}}%phi.ptr = addrspacecast ptr addrspace(3) %p to ptr addrspace(4){{.*[[:space:]]+}}%gep = getelementptr i8, ptr addrspace(4) %phi.ptr, i64 1{{.*[[:space:]]+}}call void (...) @use(ptr addrspace(4) %gep){{.*[[:space:]]+}}%call = call i1 @get.i1(){{.*[[:space:]]+}}br i1 %call, label %bb2, label %bb1{{.*[[:space:]]+}}bb2:{{.*[[:space:]]+}}ret void{{.*[[:space:]]+}}}

target datalayout = "e-i64:64-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define void @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
  %int = ptrtoint ptr addrspace(4) %cast to i64
  br label %bb1
bb1:
  %phi = phi i64 [ %int, %entry ], [ %int2, %bb1 ]
  %ptr = inttoptr i64 %phi to ptr addrspace(4)
  %gep = getelementptr i8, ptr addrspace(4) %ptr, i64 1
  call void (...) @use(ptr addrspace(4) %gep)
  %call = call i1 @get.i1()
  %int2 = ptrtoint ptr addrspace(3) %p to i64
  br i1 %call, label %bb2, label %bb1
bb2:
  ret void
}

declare void @use(...)
declare i1 @get.i1()
