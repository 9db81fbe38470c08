; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(i1 %c, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %phi, %bb1 ], [ %phi, %bb1 ]
  %val = load i8, ptr %phi, align 1
  br i1 %c, label %bb1, label %bb1
}
