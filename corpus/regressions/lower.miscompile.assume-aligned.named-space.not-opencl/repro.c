// RUN: %clang_cc1 -triple nvptx64-nvidia-cuda -x c -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
void *test(__attribute__((address_space(3))) int *p) { return __builtin_assume_aligned(p, 1); }
// CHECK: addrspacecast {{\(?}}ptr addrspace(3) {{[%@n][^ ]*}} to ptr{{([),]|$)}}
// MEANS: define noundef ptr @test(ptr addrspace(3) %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %p to ptr
// MEANS:   ret ptr %v0
// MEANS: }
