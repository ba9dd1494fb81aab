#include <hip/hip_runtime.h>
class Compactor {
 public:
  __device__ explicit Compactor(bool keep)
      : votes_(__ballot(keep)) {}  // expect: lane-mask-truncated #a
  __device__ int total() const { return __popc(votes_); }  // expect: lane-mask-truncated #a
 private:
  unsigned votes_;  // expect: lane-mask-truncated #a
};
__global__ void count(const float* x, int* n) {
  Compactor c(x[blockIdx.x * blockDim.x + threadIdx.x] > 0.f);
  if (threadIdx.x % warpSize == 0) atomicAdd(n, c.total());
}
