; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(ptr %p) {
entry:
  br label %bb1
bb1:
  %phi = phi ptr [ %p, %entry ]
  %call = call i1 @llvm.nvvm.isspacep.global(ptr %p)
  call void @llvm.assume(i1 %call)
  %val = load i8, ptr %phi, align 1
  ret void
}

declare i1 @llvm.nvvm.isspacep.global(ptr)
declare void @llvm.assume(i1)
