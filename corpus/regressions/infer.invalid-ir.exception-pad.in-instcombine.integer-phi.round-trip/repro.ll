; RUN: opt -disable-output -passes=instcombine < %s

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

define ptr addrspace(4) @f(ptr addrspace(3) %p, ptr addrspace(4) %p2) personality ptr @personality {
entry:
  %call = invoke ptr addrspace(4) @get.p4() to label %bb2 unwind label %bb1
bb1:
  %pad = landingpad { ptr, i32 } cleanup
  %int = ptrtoint ptr addrspace(4) %p2 to i32
  br label %bb3
bb2:
  %int2 = ptrtoint ptr addrspace(3) %p to i32
  br label %bb3
bb3:
  %phi = phi i32 [ %int2, %bb2 ], [ %int, %bb1 ]
  %ptr = inttoptr i32 %phi to ptr addrspace(4)
  %gep = getelementptr i8, ptr addrspace(4) %ptr, i64 1
  ret ptr addrspace(4) %gep
}

declare ptr addrspace(4) @get.p4()
declare i32 @personality(...)
