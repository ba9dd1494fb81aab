#include <hip/hip_runtime.h>
__device__ float block_sum(float v, float* smem) {
  const int lane = threadIdx.x % warpSize, wid = threadIdx.x / warpSize;  // expect: warp-count-mismatch #a
  for (int o = warpSize / 2; o; o >>= 1) v += __shfl_down(v, o);
  if (!lane) smem[wid] = v;  // allow
  __syncthreads();
  v = threadIdx.x < (blockDim.x + 31) / 32 ? smem[lane] : 0.f;  // expect: warp-count-mismatch #a
  if (!wid) for (int o = warpSize / 2; o; o >>= 1) v += __shfl_down(v, o);
  return v;
}
