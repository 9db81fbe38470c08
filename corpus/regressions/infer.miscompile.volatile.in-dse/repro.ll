; RUN: opt -S -passes=dse < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: store i64 89, ptr {{%[^ ,)]+}}, align 1

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
entry:
  store i64 54, ptr %p, align 1
  store volatile i32 89, ptr %p, align 1
  ret void
}
