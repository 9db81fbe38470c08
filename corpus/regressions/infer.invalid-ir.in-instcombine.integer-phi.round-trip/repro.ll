; RUN: opt -disable-output -passes=instcombine < %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i32 @f(i1 %c, ptr addrspace(3) %p, ptr %p2) {
entry:
  %int = ptrtoint ptr %p2 to i64
  br i1 %c, label %bb1, label %bb2
bb1:
  %int2 = ptrtoint ptr addrspace(3) %p to i64
  br label %bb2
bb2:
  %phi = phi i64 [ %int, %entry ], [ %int2, %bb1 ]
  %ptr = inttoptr i64 %phi to ptr addrspace(3)
  %val = load i32, ptr addrspace(3) %ptr, align 1
  ret i32 %val
}
