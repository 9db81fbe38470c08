; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(i1 %c, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %gep = getelementptr i8, ptr null, i64 1
  %sel = select i1 %c, ptr %gep, ptr %cast
  %val = load i8, ptr %sel, align 1
  ret void
}
