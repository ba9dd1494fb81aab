#include "ops.h"

__global__ void multiply(float* values, float factor, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= factor;
}

void scale(float* values, float factor, int count) {
  multiply<<<(count + 63) / 64, 64>>>(values, factor, count);
}
