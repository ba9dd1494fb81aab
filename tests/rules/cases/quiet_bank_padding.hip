#include <hip/hip_runtime.h>
__device__ int pad(int i) { return i + (i >> 5); }
__global__ void scan(int* x) {
  __shared__ int s[256 + 8];
  int v = x[threadIdx.x];
  const int lane = threadIdx.x % warpSize;
  for (int d = 1; d < warpSize; d <<= 1) { int t = __shfl_up(v, d); if (lane >= d) v += t; }
  s[threadIdx.x + (threadIdx.x >> 5)] = v;
  __syncthreads();
  x[threadIdx.x] = s[pad(255 - threadIdx.x)];
}
