#include <cstdio>
#include <cuda_runtime.h>
#if CUDART_VERSION >= 2020
#include "kern.cuh"
#else
#pragma message("toolkit too old")
#endif
int main() {
#if CUDART_VERSION >= 2020
  float* y; cudaMalloc(&y, 256); fill<<<1, 64>>>(y);
#else
  puts("toolkit too old, skipped");
#endif
}
