// RUN: %clang_cc1 -triple r600 -x c++ -O0 -emit-llvm -o - %s | %clang_cc1 -triple r600 -x ir -O0 -emit-llvm-only -
// This is valid, so clang must emit valid IR that does what it means.
void which(int *) {} void which(__attribute__((opencl_generic)) int *) {} extern "C" void test(void) { 0; }
// MEANS: define void @test() {
// MEANS:   unreachable
// MEANS: }
