; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) inttoptr (i64 -1 to ptr addrspace(3)), i8 ptrtoint (ptr addrspace(3) inttoptr (i64 -1 to ptr addrspace(3)) to i8)) to ptr)

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define ptr @f() {
entry:
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) inttoptr (i64 -1 to ptr addrspace(3)) to ptr), i8 ptrtoint (ptr addrspacecast (ptr addrspace(3) inttoptr (i64 -1 to ptr addrspace(3)) to ptr) to i8))
}
