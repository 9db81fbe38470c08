; RUN: opt -disable-output -passes=amdgpu-codegenprepare < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f(<2 x ptr addrspace(3)> %p, <2 x ptr> %p2) personality ptr @personality {
entry:
  %cast = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  %tmp = shufflevector <2 x ptr> %p2, <2 x ptr> %cast, <2 x i32> zeroinitializer
  %call = invoke ptr @get.p0() to label %bb2 unwind label %bb1
bb1:
  %phi = phi <2 x ptr> [ %tmp, %entry ]
  %pad = landingpad { ptr, i32 } cleanup
  %gep = getelementptr i8, <2 x ptr> %phi, i64 1
  ret void
bb2:
  ret void
}

declare ptr @get.p0()
declare i32 @personality(...)
