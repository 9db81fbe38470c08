// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: one space must contain the other. Here neither of opencl_generic and opencl_constant contains the other.
void test(int n, __generic void *a, __constant void *p) { (void)(n ? a : p); } // expected-error 1+ {{}}
