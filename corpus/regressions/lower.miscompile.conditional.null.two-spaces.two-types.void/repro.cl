// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
__generic void *test(int n, __attribute__((address_space(3))) void *a) { return n ? a : (__generic int *)0; }
// CHECK-NOT: phi ptr addrspace(3) [ {{%[^ ,)]+}}, {{%[^ ,)]+}} ], [ null, {{%[^ ,)]+}} ]
// MEANS: define noundef ptr @test(i32 %n, ptr addrspace(3) %a) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %a to ptr
// MEANS:   %v1 = icmp ne i32 %n, 0
// MEANS:   %v2 = select i1 %v1, ptr %v0, ptr null
// MEANS:   ret ptr %v2
// MEANS: }
