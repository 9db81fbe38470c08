; RUN: opt -disable-output -passes=infer-address-spaces < %s

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(i1 %c, i1 %c2, ptr addrspace(3) %p) {
entry:
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %sel = select i1 %c, ptr %cast, ptr %cast
  %int = ptrtoint ptr %sel to i64
  %ptr = inttoptr i64 %int to ptr
  %sel2 = select i1 %c2, ptr %sel, ptr %ptr
  %val = load i8, ptr %sel2, align 1
  %val2 = load i8, ptr %cast, align 1
  ret void
}
