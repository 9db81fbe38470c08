; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

@g5 = addrspace(5) global [64 x i64] undef, align 8

define ptr @f(i1 %c) {
entry:
  %int = ptrtoint ptr null to i32
  %ptr = inttoptr i32 %int to ptr
  %sel = select i1 %c, ptr getelementptr (i64, ptr addrspacecast (ptr addrspace(5) @g5 to ptr), i64 1), ptr %ptr
  ret ptr %sel
}
