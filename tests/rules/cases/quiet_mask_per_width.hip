#include <hip/hip_runtime.h>
#include <type_traits>
template <int W> __device__ int count(bool p) {
  using M = std::conditional_t<W == 64, unsigned long long, unsigned>;
  const M m = __ballot(p);
  if constexpr (W == 64) return __popcll(m);
  else return __popc(m);
}
__global__ void k(const int* x, int* n) {
  int c = warpSize == 64 ? count<64>(x[threadIdx.x]) : count<32>(x[threadIdx.x]);
  if (threadIdx.x % warpSize == 0) atomicAdd(n, c);
}
