// Each kernel leaves one number per thread, and `main` prints a line for each kernel.
#include <cuda_runtime.h>
#include <cstdio>

#define FULL_MASK 0xffffffff
#define LANE (threadIdx.x % warpSize)
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define SHUFFLE(...) __shfl_sync(FULL_MASK, __VA_ARGS__)
#define BALLOT __ballot_sync
constexpr unsigned kAll = ~0u;
constexpr int kLanes = 64;  // of a road

__device__ unsigned noise(unsigned x) { return (x * 2654435761u >> 13) % 97; }

template <class T> __device__ T warp_sum(T v) {
  for (int offset = warpSize / 2; offset > 0; offset >>= 1) v += __shfl_down_sync(kAll, v, offset);
  return v;
}

__global__ void every_lane_of_a_ladder(unsigned* out) { out[ID] = warp_sum(noise(ID)); }

__global__ void block_sum(unsigned* out) {
  __shared__ double part[32];
  double sum = warp_sum(double(noise(ID)));
  if (LANE == 0) part[threadIdx.x / warpSize] = sum;
  __syncthreads();
  sum = threadIdx.x < blockDim.x / warpSize ? part[LANE] : 0;
  if (threadIdx.x < 32) out[ID] = warp_sum(sum);
}

__global__ void scan(unsigned* out) {
  int v = noise(ID);
  for (int d = 1; d < 32; d *= 2) {
    int before = __shfl_up_sync(0xFFFFFFFFu, v, d);
    if ((threadIdx.x & 31) >= d) v += before;
  }
  out[ID] = v + 1000 * __shfl_sync(-1, v, 31) + __shfl_up_sync(-1, v, 3);
}

__global__ void sources_wrap(unsigned* out) {
  const int v = noise(ID), n = kLanes / 4;
  out[ID] = __shfl_sync(FULL_MASK, v, LANE + 5) + 100 * SHUFFLE(v, LANE - 1) +
            10000 * __shfl_sync(FULL_MASK, v<n ? v : n, 7);
}

__global__ void narrow_groups(unsigned* out) {
  const int v = noise(ID);
  out[ID] = __shfl_sync(FULL_MASK, v, 3, 8) + 100 * __shfl_xor_sync(FULL_MASK, v, 2, 4) +
            10000 * __shfl_down_sync(FULL_MASK, v, 9, warpSize / 2);
}

__global__ void compaction(unsigned* out) {
  const bool keep = noise(ID) % 3;
  const unsigned votes = __ballot_sync(0xffffffff, keep);
  if (keep) out[ID - LANE + __popc(votes & ((1u << LANE) - 1))] = ID;
}

__global__ void bits_of_a_ballot(unsigned* out) {
  auto votes = BALLOT(kAll, noise(ID) > 60);
  out[ID] = votes ^ __ffs(votes) ^ __clz(votes) << 8 ^ __brev(~votes) ^ sizeof votes;
}

__global__ void polls(unsigned* out) {
  out[ID] = __any_sync(FULL_MASK, ID == 40) + 2 * __all_sync(FULL_MASK, ID != 70) +
            4 * __any_sync(FULL_MASK, ID % 64 < 32);
}

__global__ void half_warps(unsigned* out) {
  const unsigned mask = LANE < 16 ? 0x0000ffff : 0xffff0000;
  out[ID] = __ballot_sync(mask, noise(ID) & 1) & mask;
  __syncwarp(mask);
  out[ID] += __any_sync(mask, ID == 50) + 2 * __all_sync(mask, ID != 3) +
             4 * __shfl_xor_sync(mask, noise(ID), 8) + __reduce_add_sync(mask, noise(ID));
}

__global__ void divergent(unsigned* out) {
  const unsigned mask = __ballot_sync(FULL_MASK, noise(ID) % 2);
  if (noise(ID) % 2) {
    out[ID] = __shfl_sync(mask, noise(ID), __ffs(mask) - 1) + __ballot_sync(mask, ID % 3);
    out[ID] += __activemask() + __reduce_max_sync(mask, int(noise(ID)) - 50);
  }
}

__global__ void ragged_tail(unsigned* out) {
  if (threadIdx.x >= 107) return;
  const unsigned active = __activemask();
  out[ID] = active + __shfl_sync(active, ID, 31 - __clz(active)) + __all_sync(active, 1);
}

__global__ void matches(unsigned* out) {
  int agreed;
  const unsigned peers = __match_any_sync(FULL_MASK, noise(ID) % 4);
  out[ID] = peers + __match_all_sync(FULL_MASK, ID / 48, &agreed) + 7 * agreed;
  out[ID] += __reduce_min_sync(peers, noise(ID)) + __reduce_xor_sync(FULL_MASK, ID * ID);
}

__global__ void uneven_loops(unsigned* out) {
  unsigned rest = __ballot_sync(FULL_MASK, noise(ID) > 80), sum = 0;
  for (; rest; rest &= rest - 1) sum = 3 * sum + __shfl_sync(FULL_MASK, ID, __ffs(rest) - 1);
  for (int work = noise(ID) % (1 + ID / 16); __any_sync(FULL_MASK, work > 0); --work) ++sum;
  out[ID] = sum;
}

__global__ void rows_in_y(unsigned* out) {
  const int id = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[id] = __ballot_sync(FULL_MASK, noise(id) & 2) + __shfl_sync(FULL_MASK, id, 17);
}

__device__ unsigned counted_mask(unsigned* calls) { return ++*calls ? FULL_MASK : 0; }
__global__ void mask_with_an_effect(unsigned* out) {
  unsigned calls = 0;
  const unsigned v = __shfl_sync(counted_mask(&calls), ID, 1);
  __syncwarp(counted_mask(&calls));
  out[ID] = v + 1000 * calls;
}

void run(const char* name, void (*kernel)(unsigned*), dim3 block) {
  unsigned host[256], *out;
  cudaMalloc(&out, sizeof host);
  cudaMemset(out, 0, sizeof host);
  kernel<<<2, block>>>(out);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  printf("%s", name);
  for (unsigned value : host) printf(" %u", value);
  printf("\n");
}

#define RUN(kernel, ...) run(#kernel, kernel, dim3(__VA_ARGS__));
int main() {
  cudaDeviceProp prop;
  cudaGetDeviceProperties(&prop, 0);
  int width;
  cudaDeviceGetAttribute(&width, cudaDevAttrWarpSize, 0);
  RUN(every_lane_of_a_ladder, 3 * prop.warpSize) RUN(block_sum, 4 * width) RUN(scan, 128)
  RUN(sources_wrap, 96) RUN(narrow_groups, 128) RUN(compaction, 128) RUN(bits_of_a_ballot, 96)
  RUN(polls, 128) RUN(half_warps, 128) RUN(divergent, 128) RUN(ragged_tail, 112) RUN(matches, 128)
  RUN(uneven_loops, 128) RUN(rows_in_y, 16, 6) RUN(mask_with_an_effect, 128)
}
