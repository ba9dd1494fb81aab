// One source for NVIDIA and AMD: the few names that differ between them.
#pragma once

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaError_t hipError_t
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaMallocManaged hipMallocManaged
#define cudaSuccess hipSuccess
#define FULL_MASK 0xffffffffffffffffull
#else
#include <cuda_runtime.h>
#define FULL_MASK 0xffffffffu
#endif
