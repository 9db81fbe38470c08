// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x c++ -fms-extensions -fsyntax-only -w -verify %s
// Rule: no overload fits, and each note gives the true reason.
typedef struct { char size[1]; } Result1;
typedef struct { char size[2]; } Result2;
Result1 which(int *__ptr32 __uptr *); Result2 which(int *, int *);
void test(int *__ptr32 __uptr const *a) { which(a); } // expected-error {{no matching}} expected-note@*:* 1 {{would lose}} expected-note@*:* 1 {{requires}}
