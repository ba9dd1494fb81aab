#include "simt.h"
__global__ void dot(const float* a, const float* b, float* o) {
  float v = wsum(a[threadIdx.x] * b[threadIdx.x]);  // expect: lane-index-mismatch #a
  if (LANE_ID == 0) o[WARP_ID] = v;  // expect: lane-index-mismatch #a
}
