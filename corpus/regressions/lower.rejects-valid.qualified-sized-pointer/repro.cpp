// RUN: %clang_cc1 -triple x86_64-linux-gnu -x c++ -fexceptions -fcxx-exceptions -fms-extensions -O0 -emit-llvm -o - %s | %clang_cc1 -triple x86_64-linux-gnu -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
void which(int *__ptr32 __uptr *) {} void which(int *__ptr32 __uptr const __attribute__((address_space(0))) *) {} extern "C" void test(void) { 0; }
// MEANS: define void @test() {
// MEANS:   unreachable
// MEANS: }
