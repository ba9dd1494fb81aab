#include <hip/hip_runtime.h>
__global__ void degree_weight(const int* ptr, const float* w, float* out) {
  const int v = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize;  // allow
  int e = ptr[v] + __lane_id();  // expect: lane-index-mismatch #a
  while (e < ptr[v + 1]) {  // allow
    atomicAdd(out + v, w[e]);
    e += 32;  // expect: lane-index-mismatch #a
  }
}
