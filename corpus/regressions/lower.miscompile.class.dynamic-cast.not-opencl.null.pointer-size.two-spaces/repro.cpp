// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -fms-extensions -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
struct Base { int member; };
extern "C" Base *__ptr32 test(void) { return dynamic_cast<Base *__ptr32>((Base *)0); }
// CHECK: addrspacecast {{\(?}}ptr {{[%@n][^ ]*}} to ptr addrspace(270){{([),]|$)}}
// MEANS: define noundef ptr addrspace(270) @test() {
// MEANS:   %v0 = addrspacecast ptr null to ptr addrspace(270)
// MEANS:   ret ptr addrspace(270) %v0
// MEANS: }
