; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr addrspace(3) %p, i64 %n) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  br label %bb1
bb1:
  %phi = phi ptr [ %cast, %entry ], [ %masked, %bb1 ]
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %phi, i64 %n)
  br label %bb1
}

declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
