// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -fms-extensions -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
extern "C" long long test(int *__ptr32 a, int *p) { return a == p; }
// CHECK-NOT: addrspacecast {{\(?}}ptr {{[%@n][^ ]*}} to ptr addrspace(270){{([),]|$)}}
// MEANS: define noundef i64 @test(ptr addrspace(270) %a, ptr %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(270) %a to ptr
// MEANS:   %v1 = icmp eq ptr %v0, %p
// MEANS:   %v2 = zext i1 %v1 to i64
// MEANS:   ret i64 %v2
// MEANS: }
