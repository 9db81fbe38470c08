; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(i1 %c, ptr %p) {
entry:
  %call = call i1 @llvm.nvvm.isspacep.shared.cluster(ptr %p)
  call void @llvm.assume(i1 %call)
  br i1 %c, label %bb1, label %bb1
bb1:
  %phi = phi ptr [ %p, %entry ], [ %p, %entry ]
  %val = load i8, ptr %phi, align 1
  ret void
}

declare i1 @llvm.nvvm.isspacep.shared.cluster(ptr)
declare void @llvm.assume(i1)
