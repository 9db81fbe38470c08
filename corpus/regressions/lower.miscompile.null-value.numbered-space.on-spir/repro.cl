// RUN: %clang_cc1 -triple spir64 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
__attribute__((address_space(2))) int *test(void) { __attribute__((address_space(2))) int *q = 0; return q; }
// CHECK-NOT: addrspacecast {{\(?}}ptr addrspace(4) {{[%@n][^ ]*}} to ptr addrspace(2){{([),]|$)}}
// MEANS: define noundef ptr addrspace(2) @test() {
// MEANS:   ret ptr addrspace(2) null
// MEANS: }
