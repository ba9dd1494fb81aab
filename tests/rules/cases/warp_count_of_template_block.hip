#include <hip/hip_runtime.h>
template <int BLOCK>
__device__ float block_max(float v) {
  constexpr int kWarps = BLOCK >> 5;  // expect: warp-count-mismatch #a
  __shared__ float part[kWarps];  // allow
  for (int o = warpSize / 2; o; o >>= 1) v = fmaxf(v, __shfl_xor(v, o));
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = v;  // expect: warp-count-mismatch #a
  __syncthreads();
  float r = part[0];
#pragma unroll
  for (int i = 1; i < kWarps; ++i) r = fmaxf(r, part[i]);  // expect: warp-count-mismatch #a
  return r;
}
