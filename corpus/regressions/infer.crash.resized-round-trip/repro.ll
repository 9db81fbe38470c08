; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(i128 %n, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %int = ptrtoint ptr %cast to i128
  %xor = xor i128 %int, %n
  %ptr = inttoptr i128 %xor to ptr
  ret void
}
