#include <hip/hip_runtime.h>
struct RowCtx {
  int lane, row;
  __device__ RowCtx()
      : lane(threadIdx.x & 0x1f),  // expect: lane-index-mismatch #a
        row(blockIdx.x * 8 + (threadIdx.x >> 5)) {}  // expect: lane-index-mismatch #a
  __device__ float sum(float v) const {
    for (int o = warpSize >> 1; o; o >>= 1) v += __shfl_xor(v, o);  // expect: lane-index-mismatch #a
    return v;
  }
};
__global__ void rowsum(const float* x, float* y, int n) {
  RowCtx c;  // allow
  float s = 0;
  for (int i = c.lane; i < n; i += 32) s += x[c.row * n + i];  // allow
  s = c.sum(s);  // expect: lane-index-mismatch #a
  if (c.lane == 0) y[c.row] = s;  // allow
}
