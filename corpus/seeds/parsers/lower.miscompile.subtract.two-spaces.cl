// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
long test(__generic int *a, __local int *p) { return a - p; }
// CHECK-NOT: ptrtoint {{\(?}}ptr addrspace(3) {{[%@n][^ ]*}} to i
// MEANS: define noundef i64 @test(ptr %a, ptr addrspace(3) %p) {
// MEANS:   %v0 = addrspacecast ptr addrspace(3) %p to ptr
// MEANS:   %v1 = icmp ne ptr %a, null
// MEANS:   br i1 %v1, label %defined2, label %undefined
// MEANS: defined2:
// MEANS:   %v4 = ptrtoint ptr %a to i64
// MEANS:   %v5 = icmp ne ptr %v0, null
// MEANS:   br i1 %v5, label %defined6, label %undefined
// MEANS: defined6:
// MEANS:   %v8 = ptrtoint ptr %v0 to i64
// MEANS:   %v9 = sub i64 %v4, %v8
// MEANS:   %v10 = add i64 %v9, 65536
// MEANS:   %v11 = icmp ult i64 %v10, 131072
// MEANS:   br i1 %v11, label %defined12, label %undefined
// MEANS: defined12:
// MEANS:   %v14 = sdiv exact i64 %v9, 4
// MEANS:   ret i64 %v14
// MEANS: undefined:
// MEANS:   unreachable
// MEANS: }
