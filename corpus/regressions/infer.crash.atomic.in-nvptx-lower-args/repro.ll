; RUN: opt -disable-output -passes=nvptx-lower-args < %s

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @f(ptr byval([16 x i64]) align 8 %p, i64 %n) {
entry:
  %gep = getelementptr i8, ptr %p, i64 1
  %val = atomicrmw and ptr %gep, i64 %n syncscope("block") release, align 8
  ret void
}
