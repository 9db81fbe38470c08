; Miscompiles on NVPTX, each with a witness, in one kernel that stores their results. See witnesses.py.
target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global [2048 x i64] undef, align 4096

; infer.miscompile.integer-constant
define i64 @integer_constant(ptr addrspace(3) %p) noinline {
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %same = icmp eq ptr %cast, inttoptr (i64 4096 to ptr)
  %result = zext i1 %same to i64
  ret i64 %result
}

; infer.miscompile.round-trip: a wrong space would fault, so this only asks which space the pointer is in.
define i64 @round_trip(ptr addrspace(3) %shared, ptr addrspace(1) %global, i1 %c) noinline {
  %a = addrspacecast ptr addrspace(3) %shared to ptr
  %b = addrspacecast ptr addrspace(1) %global to ptr
  %either = select i1 %c, ptr %a, ptr %b
  %bits = ptrtoint ptr %either to i64
  %again = inttoptr i64 %bits to ptr
  %is_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %again)
  %other = load i64, ptr %b
  %result = zext i1 %is_shared to i64
  ret i64 %result
}

; infer.miscompile.masked-pointer-data: says whether anything reached %to.
define i64 @masked_pointer_data(<1 x ptr addrspace(3)> %p, <1 x ptr> %to) noinline {
  %cast = addrspacecast <1 x ptr addrspace(3)> %p to <1 x ptr>
  %next = getelementptr i8, <1 x ptr> %cast, i64 1
  call void @llvm.masked.scatter.v1p0.v1p0(<1 x ptr> %cast, <1 x ptr> %to, i32 8, <1 x i1> <i1 true>)
  %cell = extractelement <1 x ptr> %to, i32 0
  %stored = load i64, ptr %cell
  %reached = icmp ne i64 %stored, 0
  %result = zext i1 %reached to i64
  ret i64 %result
}

; What PTX leaves open, so that asfuzz does not report it.
define ptr @shared_or_null(ptr addrspace(3) %p, i1 %c) noinline {
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %either = select i1 %c, ptr %cast, ptr null
  ret ptr %either
}

; %cells holds two zeros.
define ptx_kernel void @witnesses(ptr addrspace(1) %results, ptr addrspace(1) %cells) {
  %r0 = call i64 @integer_constant(ptr addrspace(3) inttoptr (i64 4096 to ptr addrspace(3)))
  %r1 = call i64 @round_trip(ptr addrspace(3) @tile, ptr addrspace(1) %cells, i1 false)
  %second = getelementptr i64, ptr addrspace(1) %cells, i64 1
  %generic = addrspacecast ptr addrspace(1) %second to ptr
  %to = insertelement <1 x ptr> poison, ptr %generic, i32 0
  %r2 = call i64 @masked_pointer_data(<1 x ptr addrspace(3)> <ptr addrspace(3) @tile>, <1 x ptr> %to)
  %r3 = call ptr @shared_or_null(ptr addrspace(3) @tile, i1 false)
  %v0 = insertvalue { i64, i64, i64, ptr } poison, i64 %r0, 0
  %v1 = insertvalue { i64, i64, i64, ptr } %v0, i64 %r1, 1
  %v2 = insertvalue { i64, i64, i64, ptr } %v1, i64 %r2, 2
  %v3 = insertvalue { i64, i64, i64, ptr } %v2, ptr %r3, 3
  store { i64, i64, i64, ptr } %v3, ptr addrspace(1) %results
  ret void
}
