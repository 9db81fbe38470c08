target triple = "amdgcn"
define void @f(ptr addrspace(1) %g, ptr addrspace(3) %l, i1 %c) {
  %fg = addrspacecast ptr addrspace(1) %g to ptr
  %fl = addrspacecast ptr addrspace(3) %l to ptr
  %either = select i1 %c, ptr %fg, ptr %fl
  %field = getelementptr i8, ptr %either, i64 4
  store i8 0, ptr %field
  store i8 0, ptr %fl
  ret void
}
