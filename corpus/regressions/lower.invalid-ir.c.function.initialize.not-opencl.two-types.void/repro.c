// RUN: %clang_cc1 -triple r600 -x c -O0 -emit-llvm -o - %s | %clang_cc1 -triple r600 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
typedef void Function(void);
void *test(Function *p) { void *q = p; return q; }
