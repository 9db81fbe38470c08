; RUN: opt -S -passes=gvn < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: entry:{{.*[[:space:]]+}}%gep = getelementptr inbounds { i32, i64 }, ptr %p, i32 536870912, i32 1{{.*[[:space:]]+}}ret ptr %gep{{.*[[:space:]]+}}}

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define ptr @f(ptr %p) {
entry:
  %gep = getelementptr inbounds { i32, i64 }, ptr %p, i32 536870912, i32 1
  %gep2 = getelementptr inbounds nuw i64, ptr %p, i32 1
  ret ptr %gep2
}
