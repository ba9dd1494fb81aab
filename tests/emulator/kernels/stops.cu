// Every case is stopped at one width at least.
#include <cooperative_groups.h>
#include <cusparse.h>
#include <mma.h>

#include "cases.h"

__device__ int word;

KERNEL_CASE(nothing, 1, 64) { asm volatile("" ::: "memory"); }
KERNEL_CASE(ptx, 1, 1) { asm("mov.u32 %0, %%smid;" : "=r"(lane)); }
KERNEL_CASE(matrix_cores, 1, 1) { nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> c; }
KERNEL_CASE(textures, 1, 1) { word = tex1Dfetch<int>(0, t); }
KERNEL_CASE(grid_barrier, 2, 1) { cooperative_groups::this_grid().sync(); }
KERNEL_CASE(device_launch, 1, 1) { enter_nothing<<<1, 1>>>(); }
KERNEL_CASE(waits_for_a_later_block, 2, 1) {
  atomicAdd(&word, 1);
  while (atomicAdd(&word, 0) < 2) {}
}

void multiply(cusparseHandle_t handle) { cusparseSpMV(handle); }
HOST_CASE(library) { multiply(nullptr); }

KERNEL_CASE(spin_lock, 1, 64) {
  while (atomicCAS(&word, 0, 1)) {}
  atomicExch(&word, 0);
}

KERNEL_CASE(waits_within_a_wave, 1, 64) {
  volatile int& flag = word;
  if (t == 0) while (!flag) {}
  else if (t == 32) flag = 1;
}

KERNEL_CASE(waits_for_nobody, 1, 64) { while (!*(volatile int*)&word) {} }

KERNEL_CASE(mask_of_half_a_wave, 1, 64) { __shfl_down_sync(0xffffffffull, t, 1); }
KERNEL_CASE(mask_names_absent_lanes, 1, 32) { EXPECT(__all_sync(~0ull, 1)); }
KERNEL_CASE(mask_spans_branches, 1, 32) {
  if (t & 1) EXPECT(__shfl_xor_sync(0xffffffff, t, 1) == (warpSize == 32 ? t - 1 : 0));
  else EXPECT(__shfl_xor_sync(0xffffffff, t, 1) == (warpSize == 32 ? t + 1 : 0));
}

KERNEL_CASE(null_pointer, 3, 8) { if (blockIdx.x == 2 && t == 5) *(int*)nullptr = 1; }
__device__ int deeper(int depth) { return deeper(depth + 1) + 1; }
KERNEL_CASE(stack_overflow, 1, 1) { deeper(0); }
KERNEL_CASE(assertion, 1, 4) { assert(t < 3); }
KERNEL_CASE(trap, 1, 1) { __trap(); }
KERNEL_CASE(shared_overrun, 1, 64) {
  __shared__ float part[32];
  part[lane] = 1;
}

KERNEL_CASE(large_block, 1, dim3(warpSize, warpSize)) {}
KERNEL_CASE(empty_grid, 0, 64) {}
KERNEL_CASE(large_dynamic_memory, 1, 64, 65537) {}
KERNEL_CASE(large_memory_in_all, 1, 64, 40000) { __shared__ char tile[40000]; }
KERNEL_CASE(large_grid, dim3(1 << 22, 65536), 1024) {}

__global__ void __launch_bounds__(4 * 32) bounded() { __syncthreads(); }
HOST_CASE(launch_bounds) {
  bounded<<<1, 4 * warpSize>>>();
  printf("%d", cudaGetLastError() != cudaSuccess);
  bounded<<<1, 128>>>();
  printf("%d", cudaGetLastError() != cudaSuccess);
}

KERNEL_CASE(swaps_until_a_later_block_comes, 2, 1) {
  atomicAdd(&word, 1);
  while (atomicCAS(&word, 2, 2) != 2) {}
}

KERNEL_CASE(missing_barrier, 1, 128) {
  __shared__ int slots[128];
  slots[t] = 1;
  assert(slots[127 - t] == 1);
}

KERNEL_CASE(slow, 1 << 30, 1) { for (int i = 0; i < 100'000; ++i) {} }

KERNEL_CASE(every_block_waits, 3, 64) { while (!*(volatile int*)&word) {} }
KERNEL_CASE(more_wait_than_a_gpu_holds, 1 << 30, 1) { while (!*(volatile int*)&word) {} }
KERNEL_CASE(the_last_block_ends_the_wait, 3, 1) {
  if (blockIdx.x == 2) word = 1;
  while (!*(volatile int*)&word) {}
}
