// RUN: %clang_cc1 -triple spirv64 -x hip -fcuda-is-device -O0 -emit-llvm -o - %s | %clang_cc1 -triple spirv64 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
#pragma clang force_cuda_host_device begin
extern "C" long long test(int *a, int *p) { return __atomic_compare_exchange_n(a, p, 1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); }
// MEANS: define noundef i64 @test(ptr addrspace(4) %a, ptr addrspace(4) %p) {
// MEANS:   unreachable
// MEANS: }
