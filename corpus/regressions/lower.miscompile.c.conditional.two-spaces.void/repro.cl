// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
__generic void *test(int n, __attribute__((opencl_global_device)) void *a, __generic void *p) { return n ? a : p; }
// CHECK-NOT: addrspacecast {{\(?}}ptr {{[%@n][^ ]*}} to ptr addrspace(1){{([),]|$)}}
// MEANS: define noundef ptr @test(i32 %n, ptr addrspace(1) %a, ptr %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(1) %a to ptr
// MEANS:   %v1 = icmp ne i32 %n, 0
// MEANS:   %v2 = select i1 %v1, ptr %v0, ptr %p
// MEANS:   ret ptr %v2
// MEANS: }
