// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fms-extensions -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the destination's space must contain the source's. Here neither of default and as2 contains the other.
typedef int Array[2];
void test(const __attribute__((address_space(2))) Array *p) { (void)(reinterpret_cast<int *__ptr32 const *>(p)); } // expected-error 1+ {{}}
