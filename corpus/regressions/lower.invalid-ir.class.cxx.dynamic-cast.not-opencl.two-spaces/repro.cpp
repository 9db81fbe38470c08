// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -O0 -emit-llvm -o - %s | %clang_cc1 -triple x86_64-linux-gnu -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
struct Base { int member; };
extern "C" __attribute__((opencl_generic)) Base *test(__attribute__((address_space(3))) Base *p) { return dynamic_cast<__attribute__((opencl_generic)) Base *>(p); }
// MEANS: define noundef ptr @test(ptr addrspace(3) %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %p to ptr
// MEANS:   ret ptr %v0
// MEANS: }
