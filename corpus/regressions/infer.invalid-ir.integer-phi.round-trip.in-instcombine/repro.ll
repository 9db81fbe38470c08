; RUN: opt -disable-output -passes=instcombine < %s

target datalayout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx-nvidia-cuda"

define void @f(ptr addrspace(3) %p, ptr addrspace(3) %p2) {
entry:
  %int = ptrtoint ptr addrspace(3) %p to i32
  br label %bb1
bb1:
  %phi = phi i32 [ %int, %entry ], [ %int2, %bb1 ]
  %ptr = inttoptr i32 %phi to ptr addrspace(3)
  %cast = addrspacecast ptr addrspace(3) %p2 to ptr
  %gep = getelementptr i8, ptr addrspace(3) %ptr, i64 1
  call void (...) @use(ptr addrspace(3) %gep)
  %int2 = ptrtoint ptr %cast to i32
  br label %bb1
}

declare void @use(...)
