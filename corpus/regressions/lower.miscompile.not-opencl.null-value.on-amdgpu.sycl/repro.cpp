// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fsycl-is-device -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
extern "C" [[clang::sycl_external]] __attribute__((opencl_local)) int *test(void) { __attribute__((opencl_local)) int *q = 0; return q; }
// CHECK-NOT: store ptr addrspace(3) null, ptr {{%[^ ,)]+}}, align 4
// MEANS: define noundef ptr addrspace(3) @test() {
// MEANS:   ret ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))
// MEANS: }
