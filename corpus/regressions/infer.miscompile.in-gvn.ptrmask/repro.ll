; RUN: opt -S -passes=gvn < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: trunc i64 {{%[^ ,)]+}} to i8

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
entry:
  %gep = getelementptr i8, ptr %p, i64 1
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %gep, i64 -32)
  %val = load i64, ptr %masked, align 1
  %val2 = load i8, ptr %gep, align 1
  call void (...) @use(i64 %val, i8 %val2)
  ret void
}

declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
declare void @use(...)
