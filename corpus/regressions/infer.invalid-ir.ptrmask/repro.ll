; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %cast, i64 -16)
  %gep = getelementptr i8, ptr %masked, i64 1
  %val = load i8, ptr %gep, align 1
  ret void
}

declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
