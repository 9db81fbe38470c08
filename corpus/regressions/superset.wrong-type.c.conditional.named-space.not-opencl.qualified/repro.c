// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the result is in the wider space. Here the space is as3.
// expected-no-diagnostics
void test(int n, __attribute__((address_space(3))) int *a, const __attribute__((address_space(3))) int *p) { _Static_assert(__builtin_types_compatible_p(__typeof__(n ? a : p), const __attribute__((address_space(3))) int *), ""); } // valid, and of this type
