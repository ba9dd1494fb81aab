#pragma once
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#ifdef __DRIVER_TYPES_H__
#define CHECK(call) \
  if (cudaError_t error = (call)) { puts(cudaGetErrorString(error)); exit(2); }
#endif

void count_above(const int* values, int* counts, int warps);
