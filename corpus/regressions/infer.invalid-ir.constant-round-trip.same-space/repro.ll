; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load i8, ptr addrspace(1) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(1)), align 1

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

@g1 = addrspace(1) global [64 x i64] undef, align 8

define ptr @f() {
entry:
  %val = load i8, ptr addrspacecast (ptr addrspace(1) @g1 to ptr), align 1
  ret ptr inttoptr (i32 ptrtoint (ptr addrspacecast (ptr addrspace(1) @g1 to ptr) to i32) to ptr)
}
