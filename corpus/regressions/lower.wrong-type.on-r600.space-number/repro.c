// RUN: %clang_cc1 -triple r600 -x c -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
int *test(int *p) { int *q = p; return q; }
// CHECK: define {{.*}}ptr addrspace(5) @{{.*}}(ptr addrspace(5) {{[^,(]*}})
// MEANS: define noundef ptr addrspace(5) @test(ptr addrspace(5) %p) {
// MEANS:   unreachable
// MEANS: }
