// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the result is in the wider space. Here opencl_generic contains opencl_local (OpenCL C 2.0, 6.5.5).
// expected-no-diagnostics
void test(int n, __generic void *a, __local void *p) { _Static_assert(__builtin_types_compatible_p(__typeof__(n ? a : p), __generic void *), ""); } // valid, and of this type
