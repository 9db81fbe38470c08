// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL2.0 -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: a null pointer constant converts to any space. Here neither of opencl_constant and opencl_generic contains the other.
// expected-no-diagnostics
void test(void) { (void)((__constant void *)((__generic void *)0)); } // valid
