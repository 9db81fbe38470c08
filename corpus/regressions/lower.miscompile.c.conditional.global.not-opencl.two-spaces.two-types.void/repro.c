// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
extern int object;
void *test(int n, __attribute__((address_space(3))) void *a) { return n ? a : &object; }
// CHECK-NOT: addrspacecast {{\(?}}ptr addrspace(1) {{[%@n][^ ]*}} to ptr addrspace(3){{([),]|$)}}
// MEANS: @object = external addrspace(0) global [4 x i64]
// MEANS: define noundef ptr @test(i32 %n, ptr addrspace(3) %a) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %a to ptr
// MEANS:   %v1 = icmp ne i32 %n, 0
// MEANS:   %v2 = select i1 %v1, ptr %v0, ptr @object
// MEANS:   ret ptr %v2
// MEANS: }
