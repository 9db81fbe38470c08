; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret ptr addrspacecast (ptr getelementptr (i64, ptr addrspacecast (ptr addrspace(1) @g1 to ptr), i64 1) to ptr)

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@g1 = addrspace(1) global [64 x i64] undef, align 8

define ptr @f() {
entry:
  %val = load i8, ptr addrspacecast (ptr addrspace(1) @g1 to ptr), align 1
  %val2 = load i8, ptr inttoptr (i64 ptrtoint (ptr addrspacecast (ptr addrspace(1) @g1 to ptr) to i64) to ptr), align 1
  ret ptr getelementptr (i64, ptr inttoptr (i64 ptrtoint (ptr addrspacecast (ptr addrspace(1) @g1 to ptr) to i64) to ptr), i64 1)
}
