// RUN: %clang_cc1 -triple nvptx64-nvidia-cuda -x c -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
void *test(__attribute__((address_space(3))) int *a, __attribute__((address_space(3))) int *p) { return __builtin_memcpy(a, p, sizeof(int)); }
// CHECK: addrspacecast {{\(?}}ptr addrspace(3) {{[%@n][^ ]*}} to ptr{{([),]|$)}}
// MEANS: declare void @llvm.memcpy.p3.p3.i32(ptr addrspace(3), ptr addrspace(3), i32, i1)
// MEANS: define noundef ptr @test(ptr addrspace(3) %a, ptr addrspace(3) %p) {
// MEANS:   %v0 = icmp ne ptr addrspace(3) %p, null
// MEANS:   br i1 %v0, label %defined1, label %undefined
// MEANS: defined1:
// MEANS:   call void @llvm.memcpy.p3.p3.i32(ptr addrspace(3) align 4 %a, ptr addrspace(3) align 4 %p, i32 4, i1 false)
// MEANS:   %v4 = addrspacecast ptr addrspace(3) %a to ptr
// MEANS:   ret ptr %v4
// MEANS: undefined:
// MEANS:   unreachable
// MEANS: }
