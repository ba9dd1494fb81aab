#include <hip/hip_runtime.h>
__device__ int nth_set(unsigned bits, int n) {  // allow
  for (; n; --n) bits &= bits - 1;
  return __ffs(bits) - 1;
}
__global__ void gather(const int* alive, int* src) {
  const int lane = __lane_id();
  src[threadIdx.x] = nth_set(__ballot(alive[threadIdx.x]), lane);  // expect: lane-mask-truncated
}
