; RUN: opt -disable-output -passes=nvptx-lower-args < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define ptx_kernel void @f(ptr byval([16 x i64]) align 8 %p, <2 x i64> %n) {
entry:
  %gep = getelementptr i64, ptr %p, <2 x i64> %n
  %tmp = shufflevector <2 x ptr> %gep, <2 x ptr> %gep, <2 x i32> <i32 3, i32 1>
  ret void
}
