// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fms-extensions -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: pointers into different spaces are different types. Here the space is default.
// expected-no-diagnostics
void which(int *__ptr32 *) {} void which(int *__ptr32 const *) {} void test(void) { (void)(0); } // valid
