// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fms-extensions -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the operands' order does not matter. Here default and ptr32_sptr contain each other (Microsoft's __ptr32 and __ptr64).
// expected-no-diagnostics
void test(int n, int *a, int *__ptr32 p) { _Static_assert(__is_same(__remove_pointer(__decltype(+(n ? a : p))), __remove_pointer(__decltype(+(n ? p : a)))), ""); } // valid, and of this type
