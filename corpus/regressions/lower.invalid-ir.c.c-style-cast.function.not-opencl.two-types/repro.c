// RUN: %clang_cc1 -triple avr -x c -O0 -emit-llvm -o - %s | %clang_cc1 -triple avr -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
typedef void Function(void);
int *test(Function *p) { return (int *)(p); }
