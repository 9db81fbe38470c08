; RUN: opt -disable-output -passes=nvptx-lower-args < %s

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @f(ptr byval([16 x i64]) align 8 %p, ptr addrspace(3) %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  %cmp = icmp eq ptr %cast, %p
  ret void
}
