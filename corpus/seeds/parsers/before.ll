target triple = "vendor-acme-none"

define void @swizzle(ptr addrspace(2) %cell) {
  %wide = addrspacecast ptr addrspace(2) %cell to ptr
  %bits = ptrtoint ptr %wide to i64
  %other = xor i64 %bits, 7
  %to = inttoptr i64 %other to ptr
  store i8 1, ptr %to
  ret void
}
