// Every case holds at both widths.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "cases.h"

namespace cg = cooperative_groups;
using Lanes = unsigned long long;
constexpr Lanes ALL = ~0ull >> (64 - warpSize), ODD = ALL & 0xaaaaaaaaaaaaaaaa;

KERNEL_CASE(shuffles, 2, 128) {
  EXPECT(__shfl_sync(ALL, t, 3) == t - lane + 3);
  EXPECT(__shfl(t, 11, 8) == t / 8 * 8 + 3);
  EXPECT(__shfl(t, -1) == t - lane + warpSize - 1);
  EXPECT(__shfl_up(t, 3, 16) == (t % 16 < 3 ? t : t - 3));
  EXPECT(__shfl_down(t, 3, 16) == (t % 16 > 12 ? t : t + 3));
  EXPECT(__shfl_down(t, 16) == (lane + 16 < warpSize ? t + 16 : t));
  EXPECT(__shfl_xor(t, 8, 8) == (t & 8 ? t - 8 : t));
  EXPECT(__shfl_xor(t + 0.25, 1) == (t ^ 1) + 0.25);
  EXPECT(__shfl_xor(make_int4(0, 0, 0, t), 1).w == (t ^ 1));
  if (t & 1) EXPECT(__shfl_xor(t, 1) == 0);
}

KERNEL_CASE(votes, 1, 128) {
  EXPECT(__ballot(t & 1) == ODD && sizeof __ballot(1) * 8 == warpSize);
  EXPECT(__ballot_sync(0xffffffff, t & 1) == ODD);
  EXPECT(__any(lane == warpSize - 1) && !__any(0) && __all(1) && !__all(lane));
  const Lanes own = t & 1 ? ODD : ODD >> 1;
  EXPECT(__ballot_sync(own, 1) == own && __all_sync(own, t & 1) == (t & 1));
  EXPECT(__popcll(__lanemask_lt()) == lane && __lane_id() == lane);
}

KERNEL_CASE(partial_wave, 1, 20) { EXPECT(__activemask() == 0xfffff && __all(1)); }

KERNEL_CASE(matches_and_reductions, 1, 64) {
  int agreed;
  EXPECT(__match_any_sync(ALL, t & 1) == (t & 1 ? ODD : ODD >> 1));
  EXPECT(__match_all_sync(ALL, 2.5f, &agreed) == ALL && agreed);
  EXPECT(__match_all_sync(ALL, t, &agreed) == 0 && !agreed);
  EXPECT(__reduce_add_sync(ALL, lane) == warpSize * (warpSize - 1) / 2);
  EXPECT(__reduce_min_sync(ALL, -lane) == 1 - warpSize);
  if (t & 1) EXPECT(__reduce_and_sync(ODD, unsigned(lane)) == 1);
}

KERNEL_CASE(barriers, 2, 200) {
  __shared__ int slots[200];
  slots[t] = t;
  EXPECT(__syncthreads_count(t % 4 == 0) == 50 && slots[199 - t] == 199 - t);
  EXPECT(__syncthreads_or(t == 199) && !__syncthreads_and(t) && __syncthreads_and(1));
  if (t >= 70) return;
  EXPECT(__syncthreads_count(1) == 70);
}

KERNEL_CASE(three_dimensions, dim3(2, 3, 2), dim3(8, 4, 4)) {
  const int rank = threadIdx.x + 8 * threadIdx.y + 32 * threadIdx.z;
  EXPECT(__lane_id() == rank % warpSize && __shfl_xor(rank, 8) == (rank ^ 8));
  EXPECT(cg::this_grid().thread_rank() == ((blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x) * 128 + rank);
}

__shared__ int outside_functions[4];

template <class T> __device__ T* typed_dynamic() {
  extern __shared__ __align__(sizeof(T)) unsigned char raw[];
  return reinterpret_cast<T*>(raw);
}

KERNEL_CASE(shared_memory_is_poisoned_for_each_block, 3, 1, 64) {
  __shared__ __align__(16) float line[8], grid[2][4];
  __shared__ struct Pair { int first, second; } pair;
  static_assert(sizeof(Pair) == sizeof pair);
  extern __shared__ float dynamic[];
  EXPECT(!(fabsf(line[0]) < 1e30f) && !(fabsf(grid[1][3]) < 1e30f) && !(fabsf(dynamic[15]) < 1e30f));
  EXPECT(pair.second && outside_functions[3] && sizeof grid == 32 && uintptr_t(grid) % 16 == 0);
  line[0] = grid[1][3] = dynamic[15] = pair.second = outside_functions[3] = 0;
  EXPECT(typed_dynamic<float>() == dynamic && [] { return line[0]; }() == 0);

  float highest = 0, lowest = 0;
  for (int i = 1; i < 8; ++i) highest = fmaxf(highest, line[i]), lowest = fminf(lowest, line[i]);
  EXPECT(highest > 1e30f && lowest < -1e30f);
}

KERNEL_CASE(lockstep, 1, 32) {
  __shared__ int slots[64];
  volatile int* shared = slots;
  shared[t] = shared[t + 32] = 1;
  shared[t] += shared[t ^ 1];
  shared[t] += shared[t ^ 2];
  EXPECT(shared[t] == 4);
  __syncwarp();
  for (int half = 16; half; half /= 2)
    if (t < half) slots[t] += slots[t + half];
  if (!t) EXPECT(slots[0] == 128);
}

KERNEL_CASE(lockstep_of_halves, 1, 32) {
  __shared__ half slots[32];
  volatile half* shared = slots;
  shared[t] = half(1);
  shared[t] = half(float(shared[t]) + float(shared[t ^ 1]));
  shared[t] = half(float(shared[t]) + float(shared[t ^ 2]));
  EXPECT(float(shared[t]) == 4);
}

KERNEL_CASE(waves_leave_a_barrier_together, 1, 256) {
  __shared__ int partial[256];
  for (int pass = 1; pass < 3; ++pass) {
    partial[t] = pass;
    __syncthreads();
    EXPECT(__all(partial[255 - t] == pass));
  }
}

KERNEL_CASE(lanes_meet_in_loops_with_barriers, 1, 64) {
  for (int pass = 0; pass < 3; ++pass) {
    __syncthreads();
    EXPECT(__activemask() == ALL);
    if (t & 1) EXPECT(__activemask() == ODD);
  }
  for (int pass = 0; pass < 3; ++pass) {
    if (!pass) __syncthreads();
    EXPECT(__activemask() == ALL);
    if (t & 1) EXPECT(__activemask() == ODD);
  }
}

KERNEL_CASE(a_discarded_division_by_zero_is_harmless, 1, 4) {
  const int divisors[] = {t, t};
  const int quotient = 12 / t, indexed = 12 / divisors[t & 1];
  const unsigned long long remainder = 7ull % t;
  if (t) EXPECT(quotient * t == 12 && indexed == quotient && remainder == (t > 1));
}

KERNEL_CASE(a_wait_with_a_deadline_is_no_hang, 1, 1) {
  static volatile int never;
  for (const long long start = clock64(); !never && clock64() - start < 10'000'000;) {}
}

KERNEL_CASE(atomics, 1, 100) {
  __shared__ struct { int sum, most; unsigned ring, builtin; float real; double swapped; half small; } s;
  if (!t) s = {0, 0, 0, 0, 0, 0, half(0)};
  __syncthreads();
  EXPECT(atomicAdd(&s.sum, 1) == t);
  atomicMax(&s.most, t), atomicInc(&s.ring, 6), atomicAdd(&s.real, 0.5f), atomicAdd(&s.small, half(1));
  __atomic_fetch_add(&s.builtin, 2, __ATOMIC_RELAXED);
  auto* bits = (unsigned long long*)&s.swapped;
  for (unsigned long long seen = *bits, assumed = ~seen; seen != assumed;)
    assumed = seen, seen = atomicCAS(bits, assumed, __double_as_longlong(__longlong_as_double(assumed) + 1));
  __syncthreads();
  EXPECT(s.most == 99 && s.ring == 2 && s.real == 50 && s.swapped == 100 && s.builtin == 200);
  EXPECT(float(s.small) == 100);
}

KERNEL_CASE(one_wave_waits_for_a_later_one, 1, 128) {
  __shared__ volatile int flag;
  if (!t) flag = 0;
  __syncthreads();
  if (t == 0) while (!flag) {}
  if (t == 64) flag = 1;
}

KERNEL_CASE(a_long_loop_over_volatile_memory_is_no_hang, 1, 64) {
  __shared__ volatile int one;
  one = 1;
  int sum = 0;
  for (int i = 0; i < (t & 1 ? 3000 : 2); ++i) sum += one;
  EXPECT(__shfl_xor_sync(ALL, sum, 1) == (t & 1 ? 2 : 3000));
}

KERNEL_CASE(groups, 1, 128) {
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> tile = cg::tiled_partition<32>(block);
  EXPECT(tile.thread_rank() == t % 32 && tile.meta_group_rank() == t / 32 && tile.meta_group_size() == 4);
  EXPECT(tile.shfl(t, 0) == t / 32 * 32 && tile.shfl_down(t, 30) == (t % 32 < 2 ? t + 30 : t));
  EXPECT(tile.ballot(t & 1) == 0xaaaaaaaa && tile.any(t == 40) == (t / 32 == 1));
  EXPECT(cg::reduce(tile, t, cg::greater<int>()) == (t | 31));
  const auto four = cg::tiled_partition<4>(tile);
  EXPECT(cg::exclusive_scan(four, 1) == t % 4 && four.meta_group_rank() == t % 32 / 4);
  if (t % 4 == 1) {
    const cg::coalesced_group here = cg::coalesced_threads();
    EXPECT(here.size() == warpSize / 4 && here.thread_rank() == lane / 4 && here.shfl(lane, 1) == 5);
  }
  block.sync();
}

KERNEL_CASE(sixteen_bit_floats, 1, 1) {
  const half big = 2048, one = 1.0f;
  EXPECT(float(big + one) == 2048 && float(__hfma(big, one, half(3))) == 2052 && big > one);
  EXPECT(__half_as_ushort(-one) == 0xbc00 && __half2int_rd(half(-1.5f)) == -2);
  EXPECT(float(__float2half_ru(2049)) == 2050 && float(__float2half_rz(1e9f)) == 65504);
  half counter = 1;
  EXPECT(float(counter++) == 1 && float(--counter) == 1 && __hisinf(CUDART_INF_FP16));
  half2 pair = __floats2half2_rn(1, 2);
  pair += pair * __lowhigh2highlow(pair);
  EXPECT(__low2float(pair) == 3 && __half22float2(pair).y == 4 && __hbeq2(pair, pair));
  const __nv_bfloat16 wide = __float2bfloat16(257);
  EXPECT(__bfloat162float(wide) == 256 && float(__bfloat162bfloat162(wide * wide).y) == 65536);
  EXPECT(float(__nv_fp8_e4m3(1000.0f)) == 448 && float(__hip_fp8_e4m3_fnuz(1000.0f)) == 240);
  EXPECT(float4(__nv_fp8x4_e5m2(make_float4(1, 2, 3, 4))).z == 3);
}

KERNEL_CASE(vectors, 1, 1) {
  float4 v = make_float4(1, 2, 3, 4);
  v += 2 * v;
  EXPECT(v == make_float4(3, 6, 9, 12) && alignof(float4) == 16 && sizeof(uchar3) == 3);
  const int2 both(3, 3), each(1, 2);
  EXPECT(int2(3).y == (warpSize == 64 ? 0 : 3));
  EXPECT(both << each == int2(6, 12) && (~each).y == -3 && float2{1}.y == 0);
  const cuFloatComplex z = cuCdivf(make_cuFloatComplex(0, 2), make_cuFloatComplex(0, 1));
  EXPECT(cuCrealf(z) == 2 && cuCimagf(cuCmulf(z, {0, 1})) == 2);
  typedef float four __attribute__((ext_vector_type(4)));
  const four w = {1, 2, 3, 4};
  EXPECT((w + w)[3] == 8 && sizeof w == 16);
}

KERNEL_CASE(intrinsics, 1, 1) {
  EXPECT(__popc(ALL) == 32 && __clz(0) == 32 && __ffsll(1ull << 40) == 41 && __brev(6) == 0x60000000);
  EXPECT(__byte_perm(0x33221100, 0x77665544, 0x7140) == 0x77114400 && __fns(0b10110, 0, 2) == 2);
  EXPECT(__funnelshift_l(0x80000000, 1, 1) == 3 && __umulhi(1u << 31, 6) == 3 && __mul24(-2, 3) == -6);
  EXPECT(__dp4a(int(0xff020304), 0x01010101, 1) == 9 && __vsubss4(0x80000005, 0x01000001) == 0x80000004);
  EXPECT(__float2int_rn(2.5f) == 2 && __float2int_rz(1e20f) == INT_MAX && __float2uint_rd(NAN) == 0);
  EXPECT(__int2float_ru(16777217) == 16777218 && __float_as_uint(1) == 0x3f800000);
  EXPECT(fabs(erf(erfinv(0.3)) - 0.3) < 1e-12 && fabsf(normcdfinvf(0.975f) - 1.96f) < 1e-3f);
  EXPECT(rsqrtf(4) == 0.5f && __expf(0) == 1 && isnan(__saturatef(NAN)) == (warpSize == 64) && max(NAN, 1.0f) == 1 && min(3, 2u) == 2);
}

__constant__ int table[2];
__device__ int launches;

namespace scoped {
template <class T, int N> __global__ void __launch_bounds__(64) fill(T* out, T value, const int* unused) {
  out[threadIdx.x] = value * N + table[1];
  if (!threadIdx.x) atomicAdd(&launches, 1);
}
}  // namespace scoped

HOST_CASE(host_launchers) {
  int *device, host[64], next = 1, count;
  const int values[] = {0, 100};
  cudaStream_t stream;
  EXPECT(cudaMalloc(&device, sizeof host) == cudaSuccess && uintptr_t(device) % 256 == 0);
  cudaStreamCreate(&stream);
  cudaMemcpyToSymbol(table, values, sizeof values);
  scoped::fill<int, (4 >> 1)>
      <<<1, dim3(128 >> 1), 0, stream>>>(device, next++, nullptr);
  cudaMemcpyAsync(host, device, sizeof host, cudaMemcpyDeviceToHost, stream);
  EXPECT(host[63] == 102 && next == 2);

  if (next) ::scoped::fill<int, 3><<<1, 64>>>(device, 1, NULL); else next = 0;
  hipLaunchKernelGGL(HIP_KERNEL_NAME(scoped::fill<int, 4>), 1, 64, 0, 0, device, 1, values);
  void (*kernels[])(int*, int, const int*) = {scoped::fill<int, 5>};
  kernels[0] << <1, 64 >> >(device, 1, 0);
  hipMemcpyFromSymbol(&count, HIP_SYMBOL(launches), sizeof count);
  EXPECT(count == 4 && cudaGetLastError() == cudaSuccess && !strcmp("k<<<1, 1>>>()", "k<<" "<1, 1>>" ">()"));

  next = 5;
  scoped::fill<int, 1><<<1, 64, 0, cudaStreamDefault>>>(device, next++, 0);
  EXPECT(device[63] == 105 && next == 6);
  const int* none = nullptr;
  void* arguments[] = {&device, &next, &none};
  cudaLaunchKernel((const void*)scoped::fill<int, 2>, 1, 64, arguments, 0, stream);
  EXPECT(device[63] == 112);

  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  cudaDeviceGetAttribute(&count, cudaDevAttrWarpSize, 0);
  EXPECT(properties.warpSize == warpSize && count == warpSize && cudaFree(device) == cudaSuccess);
}
