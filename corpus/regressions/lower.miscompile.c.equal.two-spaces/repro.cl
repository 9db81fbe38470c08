// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
long test(__local int *a, __generic int *p) { return a == p; }
// CHECK-NOT: addrspacecast {{\(?}}ptr {{[%@n][^ ]*}} to ptr addrspace(3){{([),]|$)}}
// MEANS: define noundef i64 @test(ptr addrspace(3) %a, ptr %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %a to ptr
// MEANS:   %v1 = icmp eq ptr %v0, %p
// MEANS:   %v2 = zext i1 %v1 to i64
// MEANS:   ret i64 %v2
// MEANS: }
