// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -O0 -emit-llvm -o - %s | %clang_cc1 -triple x86_64-linux-gnu -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
extern "C" __attribute__((address_space(3))) int *test(__attribute__((address_space(3))) int *p) { __attribute__((address_space(3))) int *q = 0; try { throw p; } catch (__attribute__((address_space(3))) int *caught) { q = caught; } return q; }
// MEANS: define noundef ptr addrspace(3) @test(ptr addrspace(3) %p) {
// MEANS:   unreachable
// MEANS: }
