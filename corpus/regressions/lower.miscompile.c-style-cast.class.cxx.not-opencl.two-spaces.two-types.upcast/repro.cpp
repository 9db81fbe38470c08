// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
struct Second { int second; };
struct Base { int member; };
struct Derived : Base, Second {};
extern "C" Second *test(__attribute__((address_space(3))) Derived *p) { return (Second *)(p); }
// CHECK: getelementptr
// MEANS: define noundef ptr @test(ptr addrspace(3) %p) {
// MEANS:   %v0 = icmp eq ptr addrspace(3) %p, null
// MEANS:   %v1 = getelementptr inbounds i8, ptr addrspace(3) %p, i32 4
// MEANS:   %v2 = select i1 %v0, ptr addrspace(3) %p, ptr addrspace(3) %v1
// MEANS:   %v3 = addrspacecast ptr addrspace(3) %v2 to ptr
// MEANS:   ret ptr %v3
// MEANS: }
