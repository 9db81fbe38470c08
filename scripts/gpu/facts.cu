// Prints what an NVIDIA GPU does with casts between address spaces, to compare with oracle/targets/nvptx.toml.
//
//   nvcc -arch=sm_90 scripts/gpu/facts.cu -o facts && ./facts
#include <cstdio>

using u64 = unsigned long long;

#define CONVERT(name, instruction)                                                                                     \
  __device__ u64 name(u64 in) {                                                                                        \
    u64 out;                                                                                                           \
    asm volatile(instruction " %0, %1;" : "=l"(out) : "l"(in));                                                        \
    return out;                                                                                                        \
  }

#define SPACE(name, space)                                                                                             \
  CONVERT(from_##name, "cvta." space ".u64")                                                                           \
  CONVERT(to_##name, "cvta.to." space ".u64")                                                                          \
  __device__ int is_##name(u64 in) {                                                                                   \
    int out;                                                                                                           \
    asm volatile("{ .reg .pred p; isspacep." space " p, %1; selp.b32 %0, 1, 0, p; }" : "=r"(out) : "l"(in));           \
    return out;                                                                                                        \
  }

SPACE(global, "global")
SPACE(shared, "shared")
SPACE(cluster, "shared::cluster")
SPACE(local, "local")
SPACE(constant, "const")

__constant__ int table[4];

__device__ void test(const char *what, u64 address) {
  printf("%-14s %016llx global %d shared %d cluster %d local %d const %d\n", what, address, is_global(address),
         is_shared(address), is_cluster(address), is_local(address), is_constant(address));
}

// The window's size is the first power of two past its base that fails the space's test.
#define WINDOW(name, inside)                                                                                           \
  {                                                                                                                    \
    u64 base = from_##name(zero), size = 1, kept = 0;                                                                  \
    while (size && is_##name(base + size))                                                                             \
      size <<= 1;                                                                                                      \
    for (u64 bits = 0; bits < 4096; ++bits)                                                                            \
      kept += to_##name((u64)(inside) ^ bits) == (to_##name((u64)(inside)) ^ bits);                                    \
    printf("%-8s 0 to generic %016llx, size %llx, null from generic %016llx and back %016llx, xor kept %llu/4096\n",   \
           #name, base, size, to_##name(zero), from_##name(to_##name(zero)), kept);                                    \
  }

// `zero` is an argument so that the assembler cannot fold it.
__global__ void facts(u64 zero, int *buffer, const __grid_constant__ int parameter) {
  __shared__ int tile[4];
  int frame[4];
  test("null", zero);
  test("global", (u64)buffer + zero);
  test("shared", (u64)tile + zero);
  test("local", (u64)frame + zero);
  test("const", (u64)table + zero);
  test("parameter", (u64)&parameter + zero);
  WINDOW(global, buffer)
  WINDOW(shared, tile)
  WINDOW(cluster, tile)
  WINDOW(local, frame)
  WINDOW(constant, table)
}

int main() {
  int *buffer;
  cudaMalloc(&buffer, 4096);
  facts<<<1, 1>>>(0, buffer, 0);
  return cudaDeviceSynchronize() != cudaSuccess;
}
