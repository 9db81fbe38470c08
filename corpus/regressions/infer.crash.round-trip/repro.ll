; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define ptr @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %ptr, %bb1 ]
  %int = ptrtoint ptr %phi to i32
  %ptr = inttoptr i32 %int to ptr
  br label %bb1
bb2:
  ret ptr %cast
bb3:
  ret ptr poison
}
