#include <hip/hip_runtime.h>
template <class T> __device__ T block_min(T v) {
  static __shared__ T part[32];  // expect: warp-buffer-overrun #a
  for (int o = warpSize / 2; o; o >>= 1) v = min(v, __shfl_down(v, o));
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = v;
  __syncthreads();
  if (threadIdx.x < warpSize) {  // allow
    v = part[threadIdx.x];  // expect: warp-buffer-overrun #a
    for (int o = warpSize / 2; o; o >>= 1) v = min(v, __shfl_down(v, o));
  }
  return v;
}
