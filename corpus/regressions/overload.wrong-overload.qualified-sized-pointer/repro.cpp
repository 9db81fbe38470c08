// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fms-extensions -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: a narrower space and fewer qualifiers make the better conversion.
// expected-no-diagnostics
typedef struct { char size[1]; } Result1;
typedef struct { char size[2]; } Result2;
Result1 which(void *); Result2 which(volatile void *);
void test(int *__ptr32 __uptr volatile *a) { _Static_assert(sizeof(which(a)) == 2, ""); } // valid, and calls this overload
