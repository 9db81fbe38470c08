; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(3) %p) personality ptr @personality {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %call = invoke ptr @get.p0() to label %bb2 unwind label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ]
  %pad = landingpad { ptr, i32 } cleanup
  %gep = getelementptr i8, ptr %phi, i64 1
  ret void
bb2:
  ret void
}

declare ptr @get.p0()
declare i32 @personality(...)
