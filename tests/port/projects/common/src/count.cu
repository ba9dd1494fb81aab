#include "check.h"

__global__ void count(const int* values, int* counts) {
  const unsigned votes = __ballot_sync(0xffffffff, __ldcs(values + threadIdx.x) > LIMIT);
  if (threadIdx.x % warpSize == 0) counts[threadIdx.x / warpSize] = __popc(votes);
}

void count_above(const int* values, int* counts, int warps) {
  count<<<1, 32 * warps>>>(values, counts);
  CHECK(cudaDeviceSynchronize());
}
