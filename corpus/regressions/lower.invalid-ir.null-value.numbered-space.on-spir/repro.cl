// RUN: %clang_cc1 -triple spir64 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | %clang_cc1 -triple spir64 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
__attribute__((address_space(4))) int *test(void) { __attribute__((address_space(4))) int *q = 0; return q; }
// MEANS: define noundef ptr addrspace(4) @test() {
// MEANS:   ret ptr addrspace(4) null
// MEANS: }
