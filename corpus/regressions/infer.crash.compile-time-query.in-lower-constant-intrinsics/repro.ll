; RUN: opt -disable-output -passes=lower-constant-intrinsics < %s

target datalayout = "e-p:32:32-i64:64-n8:16:32:64-G1"
target triple = "spirv32-unknown-unknown"

@g4 = addrspace(4) global [64 x i64] undef, align 8

define void @f() {
entry:
  %call = call i64 @llvm.objectsize.i64.p4(ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @g4, i8 ptrtoint (ptr addrspace(4) @g4 to i8)), i1 false, i1 false, i1 true)
  ret void
}

declare i64 @llvm.objectsize.i64.p4(ptr addrspace(4), i1, i1, i1)
