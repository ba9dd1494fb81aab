#pragma once
#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime.h>
#define SIMT_WIDTH 64  // allow
#define SIMT_XOR(v, m) __shfl_xor(v, m)  // allow
#else
#define SIMT_WIDTH 32
#define SIMT_XOR(v, m) __shfl_xor_sync(~0u, v, m)
#endif
#define LANE_ID (threadIdx.x & 31)  // expect: lane-index-mismatch #a
#define WARP_ID (threadIdx.x >> 5)  // expect: lane-index-mismatch #a
template <int W = SIMT_WIDTH> __device__ float wsum(float v) {  // allow
  for (int m = W / 2; m > 0; m >>= 1) v += SIMT_XOR(v, m);  // expect: lane-index-mismatch #a
  return v;
}
