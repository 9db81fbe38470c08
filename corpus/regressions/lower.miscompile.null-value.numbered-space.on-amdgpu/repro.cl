// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
__attribute__((address_space(5))) int *test(void) { __attribute__((address_space(5))) int *q = 0; return q; }
// CHECK-NOT: store ptr addrspace(5) null, ptr addrspace(5) {{%[^ ,)]+}}, align 4
// MEANS: define noundef ptr addrspace(5) @test() {
// MEANS:   ret ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))
// MEANS: }
