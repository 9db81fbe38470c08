; RUN: opt -disable-output -passes=instcombine < %s

target datalayout = "e-i64:64-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define i64 @f() {
entry:
  %cast = addrspacecast ptr null to ptr addrspace(4)
  %int = ptrtoint ptr addrspace(4) %cast to i8
  %cast2 = addrspacecast ptr null to ptr addrspace(4)
  %gep = getelementptr i8, ptr addrspace(4) %cast2, i8 %int
  %call = call i64 @llvm.objectsize.i64.p4(ptr addrspace(4) %gep, i1 true, i1 false, i1 true)
  ret i64 %call
}

declare i64 @llvm.objectsize.i64.p4(ptr addrspace(4), i1, i1, i1)
