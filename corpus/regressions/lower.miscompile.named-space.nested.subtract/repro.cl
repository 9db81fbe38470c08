// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -O0 -emit-llvm -o - %s | FileCheck %s
// This is valid, so clang must emit valid IR that does what it means.
long test(__attribute__((address_space(2))) int *__generic *a, __attribute__((address_space(2))) int *__generic *p) { return a - p; }
// CHECK-NOT: sdiv exact i64 {{%[^ ,)]+}}, 8
// MEANS: define noundef i64 @test(ptr %a, ptr %p) {
// MEANS:   %v0 = icmp ne ptr %a, null
// MEANS:   br i1 %v0, label %defined1, label %undefined
// MEANS: defined1:
// MEANS:   %v3 = ptrtoint ptr %a to i64
// MEANS:   %v4 = icmp ne ptr %p, null
// MEANS:   br i1 %v4, label %defined5, label %undefined
// MEANS: defined5:
// MEANS:   %v7 = ptrtoint ptr %p to i64
// MEANS:   %v8 = sub i64 %v3, %v7
// MEANS:   %v9 = add i64 %v8, 65536
// MEANS:   %v10 = icmp ult i64 %v9, 131072
// MEANS:   br i1 %v10, label %defined11, label %undefined
// MEANS: defined11:
// MEANS:   %v13 = sdiv exact i64 %v8, 4
// MEANS:   ret i64 %v13
// MEANS: undefined:
// MEANS:   unreachable
// MEANS: }
