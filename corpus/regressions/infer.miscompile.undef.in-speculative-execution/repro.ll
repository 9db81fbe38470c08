; RUN: opt -S -passes=speculative-execution < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: entry:{{.*[[:space:]]+}}%call = call i1 @llvm.nvvm.isspacep.local(ptr noundef undef){{.*[[:space:]]+}}br i1 %c, label %bb1, label %bb2{{.*[[:space:]]+}}bb1:{{.*[[:space:]]+}}br label %bb2{{.*[[:space:]]+}}bb2:{{.*[[:space:]]+}}ret void{{.*[[:space:]]+}}}

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(i1 %c) {
entry:
  br i1 %c, label %bb1, label %bb2
bb1:
  %call = call i1 @llvm.nvvm.isspacep.local(ptr noundef undef)
  br label %bb2
bb2:
  ret void
}

declare i1 @llvm.nvvm.isspacep.local(ptr)
