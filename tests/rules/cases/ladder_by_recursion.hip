#include <hip/hip_runtime.h>
template <int N> struct Allreduce {
  static __device__ float run(float x) { return Allreduce<N / 2>::run(x + __shfl_xor(x, N / 2)); }  // expect: reduction-skips-lanes #a
};
template <> struct Allreduce<1> { static __device__ float run(float x) { return x; } };
__global__ void energy(const float* e, float* total) {
  float s = Allreduce<32>::run(e[blockIdx.x * blockDim.x + threadIdx.x]);  // expect: reduction-skips-lanes #a
  if ((threadIdx.x & (warpSize - 1)) == 0) atomicAdd(total, s);  // expect: reduction-skips-lanes #a
}
