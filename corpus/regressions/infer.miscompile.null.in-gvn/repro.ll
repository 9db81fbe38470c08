; RUN: opt -S -passes=gvn < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: ret i64 1

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define i64 @f() {
entry:
  %cast = addrspacecast ptr addrspace(3) null to ptr
  %gep = getelementptr i8, ptr %cast, i64 1
  %int = ptrtoint ptr %gep to i64
  ret i64 %int
}
