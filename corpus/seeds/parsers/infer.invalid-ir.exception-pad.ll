; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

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
