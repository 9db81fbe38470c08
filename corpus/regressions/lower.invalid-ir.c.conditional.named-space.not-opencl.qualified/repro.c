// RUN: %clang_cc1 -triple spir64 -x c -O0 -emit-llvm -o - %s | %clang_cc1 -triple spir64 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
const __attribute__((opencl_generic)) int *test(int n, __attribute__((opencl_generic)) int *a, const __attribute__((opencl_generic)) int *p) { return n ? a : p; }
// MEANS: define noundef ptr addrspace(4) @test(i32 %n, ptr addrspace(4) %a, ptr addrspace(4) %p) {
// MEANS:   %v0 = icmp ne i32 %n, 0
// MEANS:   %v1 = select i1 %v0, ptr addrspace(4) %a, ptr addrspace(4) %p
// MEANS:   ret ptr addrspace(4) %v1
// MEANS: }
