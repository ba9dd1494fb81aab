// The test holds, for each case, what the emulator must say. Lines are found by their marks.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <cub/cub.cuh>

#include "cases.h"

__device__ int words[256], flag, ticket, lock;
__device__ half halves[128];

KERNEL_CASE(barrier, 2, 128) {
  __shared__ int slots[128];
  slots[t] = t;
  __syncthreads();
  words[blockIdx.x * 128 + t] = slots[127 - t];
}

KERNEL_CASE(warp_barriers, 1, 128) {
  __shared__ int slots[128];
  slots[t] = t;
  __syncwarp();
  const int other = slots[t ^ 1];
  if (t % 32 < 16) {
    cooperative_groups::coalesced_threads().sync();
    slots[t] = other;
    __syncwarp(__activemask());
    words[t] = slots[t ^ 2];
  }
}

KERNEL_CASE(neighbouring_halves, 1, 128) { halves[t * 65 % 128] = half(t); }

KERNEL_CASE(last_block_with_a_fence, 3, 128) {
  __shared__ bool is_last;
  if (t < 64) words[blockIdx.x * 64 + t] = t;
  __syncthreads();
  if (!t) __threadfence(), is_last = atomicAdd(&ticket, 1) == 2;
  __syncthreads();
  if (is_last) words[t] += 1;
}

KERNEL_CASE(lock_with_fences, 3, 128) {
  if (lane) return;
  while (atomicCAS(&lock, 0, 1)) {}
  ++words[0];
  __threadfence();
  atomicExch(&lock, 0);
}

KERNEL_CASE(released_flag, 2, 1) {
  if (!blockIdx.x) words[0] = 1, __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
  else if (__atomic_load_n(&flag, __ATOMIC_ACQUIRE)) words[0] = 2;
}

KERNEL_CASE(maximum_by_swapping, 2, 128) {
  for (int seen = words[0], assumed = -1; seen != assumed;) seen = atomicCAS(words, assumed = seen, max(seen, t));
}

__global__ void set(int* y, int value) { y[threadIdx.x] = value; }
HOST_CASE(two_launches) {
  set<<<1, 64>>>(words, 1);
  set<<<1, 64>>>(words + 1, 2);
}

KERNEL_CASE(memory_from_the_kernels_heap, 1, 2) {
  int* own = new int[4];
  own[3] = t;
  delete[] own;
}

KERNEL_CASE(read_after_write, 1, 128) {
  __shared__ int first;
  if (!t) first = 1;  // read_after_write 2
  if (t > 64) words[t] = first;  // read_after_write 1
}

KERNEL_CASE(write_after_read, 2, 1) {
  const int before = words[1];  // write_after_read 2
  words[blockIdx.x] = before;  // write_after_read 1
}

KERNEL_CASE(shuffles_order_nothing, 1, 32) {
  __shared__ int slots[32];
  slots[t] = t;  // shuffles_order_nothing 2
  __shfl(t, 0);
  words[t] = slots[t ^ 1];  // shuffles_order_nothing 1
}

KERNEL_CASE(last_block_with_no_fence, 2, 1) {
  words[blockIdx.x] = 1;  // last_block_with_no_fence 2
  if (atomicAdd(&ticket, 1)) flag = words[0];  // last_block_with_no_fence 1
}

KERNEL_CASE(same_value, 2, 1) { flag = 1; }  // same_value 1 same_value 2

KERNEL_CASE(storage_used_again, 1, 128) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  Reduce(storage).Sum(t);  // storage_used_again 2
  Reduce(storage).Sum(t);  // storage_used_again 1
}

KERNEL_CASE(lost_update, 2, 1) { ++words[0]; }  // lost_update 1 lost_update 2

KERNEL_CASE(copied_over, 2, 1) {
  const int own[] = {0, int(blockIdx.x)};
  memcpy(words, own, sizeof own + t);  // copied_over 1 copied_over 2
}

KERNEL_CASE(wait_at_a_barrier, 1, 128) {
  for (int seen = 0; __syncthreads_and(!seen);)
    if (!t) seen = *(volatile int*)&flag;
}

KERNEL_CASE(misaligned, 1, 1) { *(float4*)(words + 2 + t) = {}; }

HOST_CASE(host_heap) { set<<<1, 1>>>((int*)malloc(4), 1); }
HOST_CASE(host_stack) {
  int own;
  set<<<1, 1>>>(&own, 1);
}

HOST_CASE(freed) {
  int* y;
  cudaMalloc(&y, 4);
  cudaFree(y);
  set<<<1, 1>>>(y, 1);
}

HOST_CASE(overrun) {
  int* y;
  cudaMalloc(&y, 20);
  set<<<1, 6>>>(y, 1);
}

HOST_CASE(late_overrun) {
  int* y;
  cudaMalloc(&y, 4096);
  for (int pass = 0; pass < 1100; ++pass) set<<<1, 1024>>>(y, 1);
  set<<<1, 1024>>>(y + 1, 1);
}

HOST_CASE(copy_too_long) {
  int* y;
  cudaMalloc(&y, 20);
  cudaMemcpy(y, words, 24, cudaMemcpyHostToDevice);
}

KERNEL_CASE(shift, 1, 1) { printf("%llx", (1ull << (64 + t)) - 1); }

// As compiled for AMD, the lanes meet again before they take the loop's way out.
KERNEL_CASE(way_out_of_a_loop, 1, 4) {
  for (int pass = 0; pass < 8; ++pass)
    if (pass == t) {
      printf("%x", unsigned(__activemask()));
      break;
    }
}
