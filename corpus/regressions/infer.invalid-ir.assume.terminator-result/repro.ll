; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f() {
entry:
  %call = callbr ptr asm sideeffect "", "=r,!i"() to label %bb2 [label %bb1]
bb1:
  ret void
bb2:
  %phi = phi ptr [ %call, %entry ]
  %call2 = call i1 @llvm.nvvm.isspacep.global(ptr %call)
  call void @llvm.assume(i1 %call2)
  %val = load i8, ptr %phi, align 1
  ret void
}

declare i1 @llvm.nvvm.isspacep.global(ptr)
declare void @llvm.assume(i1)
