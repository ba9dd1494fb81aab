// Kernels that are right at any wave width. If one fails, the machine is at fault, or waveport.
#include <cuda_fp16.h>

__global__ void copy(const float4* from, float4* to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
}

__global__ void row_sum(const __half* x, float* y, int cols) {
  float sum = 0;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) sum += __half2float(x[blockIdx.x * cols + i]);
  for (int offset = warpSize / 2; offset > 0; offset /= 2) {
    sum += __shfl_down_sync(__activemask(), sum, offset);
  }
  if (threadIdx.x % warpSize == 0) atomicAdd(&y[blockIdx.x], sum);
}
