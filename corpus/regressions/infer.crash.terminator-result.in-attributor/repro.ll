; RUN: opt -disable-output -passes=attributor < %s

target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64-n32:64-S32-A5-G1-ni:7:8"
target triple = "amdgcn-amd-amdhsa"

define void @f() {
entry:
  %call = callbr ptr asm "", "=r,!i"() to label %bb2 [label %bb1]
bb1:
  ret void
bb2:
  %val = load i8, ptr %call, align 1
  ret void
}
