// RUN: %clang_cc1 -triple spir64 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | %clang_cc1 -triple spir64 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
long test(__local int *a, __local int *p) { return __atomic_compare_exchange_n(a, p, 1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); }
// MEANS: define noundef i64 @test(ptr addrspace(3) %a, ptr addrspace(3) %p) {
// MEANS:   unreachable
// MEANS: }
