// As blocks.cu, for code that has warp barriers.
#include <cooperative_groups.h>

#include <cub/cub.cuh>

namespace cg = cooperative_groups;
constexpr int T = 128;

__device__ int own(const int* x) { return x[blockIdx.x * T + threadIdx.x]; }

__global__ void warp_tail(const int* x, int* y, int flaw) {
  __shared__ int s[T + 16];
  const int t = threadIdx.x;
  s[t] = own(x);
  if (t < 16) s[T + t] = 0;
  __syncthreads();
  for (int half = 16; half; half /= 2) {
    if (t % 32 < half) s[t] += s[t + half];
    if (!flaw) __syncwarp();
  }
  if (t % 32 == 0) atomicAdd(y, s[t]);
}

__global__ void tile_exchange(const int* x, int* y, int flaw) {
  __shared__ int s[T];
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  const int t = threadIdx.x;
  s[t] = own(x);
  tile.sync();
  atomicAdd(y, s[t ^ (flaw == 1 ? 64 : flaw == 2 ? 16 : 15)]);
}

__global__ void shuffle_sum(const int* x, int* y, int flaw) {
  __shared__ int sums[T / 32];
  for (int mask : {1, ~1}) {
    int sum = own(x) & mask;
    for (int half = 16; half; half /= 2) sum += __shfl_xor_sync(~0u, sum, half, 32);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    flaw == 1 ? __syncwarp() : __syncthreads();
    if (threadIdx.x < T / 32) atomicAdd(y, sums[threadIdx.x]);
    if (flaw != 2) __syncthreads();
  }
}

__global__ void cub_twice(const int* x, int* y, int flaw) {
  using Reduce = cub::BlockReduce<int, T>;
  __shared__ Reduce::TempStorage storage;
  const int odd = Reduce(storage).Sum(own(x) & 1);
  if (!flaw) __syncthreads();
  const int even = Reduce(storage).Sum(own(x) & ~1);
  if (!threadIdx.x) atomicAdd(y, odd + even);
}

// One wave fills a slot and another empties it, with flags in place of barriers.
__global__ void producer_consumer(const int* x, int* y, int flaw) {
  __shared__ int slot[32];
  __shared__ volatile int filled, emptied;
  const int t = threadIdx.x;
  if (!t) filled = emptied = 0;
  __syncthreads();
  for (int round = 0; round < T / 32; ++round) {
    if (t < 32) {
      while (flaw != 1 && emptied < round) {}
      slot[t] = x[blockIdx.x * T + round * 32 + t];
      if (flaw != 2) __threadfence_block();
      __syncwarp();
      if (!t) filled = round + 1;
    } else if (t >= 96) {
      while (filled <= round) {}
      atomicAdd(y, slot[t - 96]);
      __threadfence_block();
      __syncwarp();
      if (t == 96) emptied = round + 1;
    }
  }
}
