#include "compat.h"
using mask_t = unsigned int;  // allow
__global__ void first_hit(const float* t, int* out) {
  auto vote = [&](float lim) -> mask_t { return GEO_BALLOT(t[threadIdx.x] < lim); };  // expect: lane-mask-truncated #a
  mask_t m = vote(1.f);  // expect: lane-mask-truncated #a
  if (threadIdx.x % warpSize == 0) out[threadIdx.x / warpSize] = __ffs(m) - 1;  // expect: lane-mask-truncated #a
}
