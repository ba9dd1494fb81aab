#include <hip/hip_runtime.h>
__global__ void total(const float* x, float* y) {
  __shared__ float part[32];
  if (threadIdx.x < 32) part[threadIdx.x] = 0.f;
  __syncthreads();
  float v = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int o = warpSize / 2; o; o >>= 1) v += __shfl_down(v, o);
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = v;
  __syncthreads();
  if (threadIdx.x == 0) {
    float s = 0;
    for (int i = 0; i < blockDim.x / 32; ++i) s += part[i];
    y[blockIdx.x] = s;
  }
}
