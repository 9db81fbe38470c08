// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | %clang_cc1 -triple amdgcn-amd-amdhsa -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
__generic void *test(int n, __generic void *a, __local void *p) { return n ? a : p; }
// MEANS: define noundef ptr @test(i32 %n, ptr %a, ptr addrspace(3) %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %p to ptr
// MEANS:   %v1 = icmp ne i32 %n, 0
// MEANS:   %v2 = select i1 %v1, ptr %a, ptr %v0
// MEANS:   ret ptr %v2
// MEANS: }
