// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: one space must contain the other. Here neither of default and as2 contains the other.
void test(int *a, __attribute__((address_space(2))) int *p) { (void)(a == p); } // expected-error 1+ {{}}
