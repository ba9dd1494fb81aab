#include <hip/hip_runtime.h>
__global__ void moments(const float* x, float* m, int n) {
  auto reduce = [](float v) {
    for (int k = 16; k >= 1; k /= 2) v += __shfl_down(v, k);  // expect: reduction-skips-lanes #a
    return v;
  };
  float a = 0, b = 0;
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  for (int i = threadIdx.x; i < n; i += blockDim.x) { float t = x[row * n + i]; a += t; b += t * t; }  // allow
  a = reduce(a); b = reduce(b);  // expect: reduction-skips-lanes #a
  if (threadIdx.x == 0) { m[2 * row] = a; m[2 * row + 1] = b; }  // allow
}
void launch(const float* x, float* m, int rows, int n, const hipDeviceProp_t& p) {
  moments<<<rows / 4, dim3(p.warpSize, 4)>>>(x, m, n);  // expect: reduction-skips-lanes #a
}
