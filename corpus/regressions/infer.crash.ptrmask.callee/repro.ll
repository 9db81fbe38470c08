; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptr @f(ptr addrspace(3) %p, i64 %n, ptr %p2) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %cast, i64 %n)
  %gep = getelementptr i64, ptr %masked, i32 0
  call void %gep(ptr %p2)
  ret ptr %gep
}

declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
