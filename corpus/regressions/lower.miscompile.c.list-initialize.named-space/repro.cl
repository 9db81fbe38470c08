// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
__attribute__((address_space(7))) int *test(__attribute__((address_space(7))) int *p) { struct { __attribute__((address_space(7))) int *q; } list = {p}; return list.q; }
// CHECK-NOT: type { [8 x i8] }
// MEANS: define noundef ptr addrspace(7) @test(ptr addrspace(7) %p) {
// MEANS:   ret ptr addrspace(7) %p
// MEANS: }
