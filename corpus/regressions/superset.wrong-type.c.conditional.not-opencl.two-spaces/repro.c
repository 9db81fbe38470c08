// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the result is in the wider space. Here opencl_generic contains default (OpenCL C 2.0, 6.5.5).
// expected-no-diagnostics
void test(int n, int *a, __attribute__((opencl_generic)) int *p) { _Static_assert(__builtin_types_compatible_p(__typeof__(n ? a : p), __attribute__((opencl_generic)) int *), ""); } // valid, and of this type
