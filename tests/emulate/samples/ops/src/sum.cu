#include "ops.h"

__global__ void row_sum(const float* rows, float* sums, int length) {
  float sum = 0;
  for (int column = threadIdx.x; column < length; column += blockDim.x)
    sum += rows[blockIdx.x * length + column];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(~0ull, sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&sums[blockIdx.x], sum);
}

__global__ void row_clear(float* rows, int length) { rows[blockIdx.x * length + threadIdx.x] = 0; }

void sum_rows(const float* rows, float* sums, int count, int length) {
  cudaMemset(sums, 0, count * sizeof(float));
  row_sum<<<count, 128>>>(rows, sums, length);
}
