// RUN: %clang_cc1 -triple spir64 -x c -O0 -emit-llvm -o - %s | %clang_cc1 -triple spir64 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
__attribute__((opencl_generic)) int *test(int n, int *a, __attribute__((opencl_generic)) int *p) { return n ? a : p; }
// MEANS: define noundef ptr addrspace(4) @test(i32 %n, ptr %a, ptr addrspace(4) %p) {
// MEANS:   %v0 = addrspacecast ptr %a to ptr addrspace(4)
// MEANS:   %v1 = icmp ne i32 %n, 0
// MEANS:   %v2 = select i1 %v1, ptr addrspace(4) %v0, ptr addrspace(4) %p
// MEANS:   ret ptr addrspace(4) %v2
// MEANS: }
