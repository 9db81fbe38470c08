// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fms-extensions -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the result is in the wider space. Here the space is default.
// expected-no-diagnostics
void test(int n, void *a, int *__ptr32 __uptr const *p) { _Static_assert(__is_same(__remove_pointer(__decltype(+(n ? a : p))), __remove_pointer(const void *)), ""); } // valid, and of this type
