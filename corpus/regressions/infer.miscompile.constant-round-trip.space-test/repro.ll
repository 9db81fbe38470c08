; RUN: opt -S -passes=infer-address-spaces < %s | FileCheck %s

; CHECK-LABEL: define
; CHECK-NOT: load i8, ptr addrspace(1) null, align 1

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

@g1 = addrspace(1) global [64 x i64] undef, align 8

define ptr addrspace(4) @f() {
entry:
  %call = call ptr addrspace(1) @llvm.spv.generic.cast.to.ptr.explicit.p1(ptr addrspace(4) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(4)))
  %val = load i8, ptr addrspace(1) %call, align 1
  ret ptr addrspace(4) inttoptr (i32 ptrtoint (ptr addrspace(4) addrspacecast (ptr addrspace(1) @g1 to ptr addrspace(4)) to i32) to ptr addrspace(4))
}

declare ptr addrspace(1) @llvm.spv.generic.cast.to.ptr.explicit.p1(ptr addrspace(4))
