// RUN: %clang_cc1 -triple i386-linux-gnu -x c -fms-extensions -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
void *test(int *__ptr64 p) { return __builtin_assume_aligned(p, 1); }
// CHECK: addrspacecast {{\(?}}ptr addrspace(272) {{[%@n][^ ]*}} to ptr{{([),]|$)}}
// MEANS: define noundef ptr @test(ptr addrspace(272) %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(272) %p to ptr
// MEANS:   ret ptr %v0
// MEANS: }
