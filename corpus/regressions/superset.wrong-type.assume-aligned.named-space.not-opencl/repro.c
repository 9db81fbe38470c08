// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: it takes and returns a plain pointer. Here the space is as3.
// expected-no-diagnostics
void test(__attribute__((address_space(3))) int *p) { _Static_assert(__builtin_types_compatible_p(__typeof__(__builtin_assume_aligned(p, 1)), void *), ""); } // valid, and of this type
