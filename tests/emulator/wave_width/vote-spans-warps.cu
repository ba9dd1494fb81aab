// Whether each row of 32 holds a number below 20.
#include <cooperative_groups.h>

__global__ void broken(const int* x, int* y) {
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int found = __any(x[row * 32 + lane] < 20);
  if (lane == 0) y[row] = found;
}

__global__ void fixed(const int* x, int* y) {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int found = tile.any(x[row * 32 + lane] < 20);
  if (lane == 0) y[row] = found;
}

__global__ void harmless(const int* x, int* y) {
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const unsigned own = __ballot(x[row * 32 + lane] < 20) >> (threadIdx.x % warpSize & 32);
  if (lane == 0) y[row] = own != 0;
}
