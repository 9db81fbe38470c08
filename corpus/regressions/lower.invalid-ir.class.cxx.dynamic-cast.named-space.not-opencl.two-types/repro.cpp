// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -O0 -emit-llvm -o - %s | %clang_cc1 -triple x86_64-linux-gnu -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
struct Base { int member; };
struct Polymorphic { virtual void method(); };
extern "C" __attribute__((address_space(3))) Base *test(__attribute__((address_space(3))) Polymorphic *p) { return dynamic_cast<__attribute__((address_space(3))) Base *>(p); }
// MEANS: define noundef ptr addrspace(3) @test(ptr addrspace(3) %p) {
// MEANS:   %v0 = icmp eq ptr addrspace(3) %p, null
// MEANS:   br i1 %v0, label %defined1, label %undefined
// MEANS: defined1:
// MEANS:   ret ptr addrspace(3) %p
// MEANS: undefined:
// MEANS:   unreachable
// MEANS: }
