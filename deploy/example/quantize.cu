// Quantizes floats to int8. Each group of 32 values shares one scale.
#include <cstdint>

#include "gpu.h"

constexpr int GROUP = 32;
constexpr int BLOCK = 256;

__global__ void quantize(const float* x, int8_t* q, float* scales, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % GROUP;
  const float value = i < n ? x[i] : 0.0f;

  float largest = fabsf(value);
  for (int offset = GROUP / 2; offset > 0; offset /= 2) {
    largest = fmaxf(largest, __shfl_down_sync(FULL_MASK, largest, offset, GROUP));
  }
  const float scale = __shfl_sync(FULL_MASK, largest, 0) / 127.0f;

  if (i < n) {
    q[i] = scale > 0.0f ? static_cast<int8_t>(rintf(value / scale)) : 0;
    if (lane == 0) scales[i / GROUP] = scale;
  }
}

void launch_quantize(const float* x, int8_t* q, float* scales, int n) {
  quantize<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(x, q, scales, n);
}
