// Checks that every value survives quantization to within half a step.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "gpu.h"

void launch_quantize(const float* x, int8_t* q, float* scales, int n);

static void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("%s\n", cudaGetErrorString(status));
  std::exit(2);
}

int main() {
  const int n = 1000, group = 32;
  float *x, *scales;
  int8_t* q;
  require(cudaMallocManaged(&x, n * sizeof(float)));
  require(cudaMallocManaged(&q, n));
  require(cudaMallocManaged(&scales, (n + group - 1) / group * sizeof(float)));

  // Each group is larger than the one before, so a scale taken from a neighbour overflows.
  for (int i = 0; i < n; ++i) x[i] = std::sin(float(i)) * std::pow(2.0f, float(i / group));
  launch_quantize(x, q, scales, n);
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());

  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    const float scale = scales[i / group];
    if (!(std::fabs(q[i] * scale - x[i]) <= 0.501f * scale)) ++wrong;
  }
  std::printf("%d of %d values are wrong\n", wrong, n);
  return wrong != 0;
}
