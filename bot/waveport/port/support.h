// What a ported file may call. Each piece is copied into the files that need it, between the lines
// of its guard. Pieces stand in the order in which they use each other.

// piece: WARP32_VOTES
// Votes among the 32 lanes of the caller's warp. A wave of 64 lanes holds two warps.
__device__ inline unsigned warp32_ballot(int p) {
#ifdef __HIP_PLATFORM_NVIDIA__
  return __ballot_sync(__activemask(), p);
#else
  return (unsigned)(__ballot(p) >> (__lane_id() & 32));
#endif
}
__device__ inline unsigned warp32_ballot(unsigned lanes, int p) { return warp32_ballot(p) & lanes; }
__device__ inline unsigned warp32_active() { return warp32_ballot(1); }

// piece: WARP32_POLLS
__device__ inline int warp32_any(int p) { return warp32_ballot(p) != 0; }
__device__ inline int warp32_any(unsigned lanes, int p) { return warp32_ballot(lanes, p) != 0; }
__device__ inline int warp32_all(int p) { return !warp32_any(!p); }
__device__ inline int warp32_all(unsigned lanes, int p) { return !warp32_any(lanes, !p); }

// piece: WARP32_MATCHES
// The lanes of the caller's warp whose value has the same bits as its own.
template <class T> __device__ inline unsigned warp32_match_any(unsigned lanes, T value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  unsigned same = 0;
  for (unsigned rest = warp32_ballot(lanes, 1); rest; rest &= rest - 1)
    if (__shfl(bits, __ffs(rest) - 1, 32) == bits) same |= rest & -rest;
  return same;
}
template <class T> __device__ inline unsigned warp32_match_any(T value) {
  return warp32_match_any(warp32_active(), value);
}
template <class T> __device__ inline unsigned warp32_match_all(unsigned lanes, T value, int* all) {
  const unsigned members = warp32_ballot(lanes, 1);
  *all = warp32_match_any(members, value) == members;
  return *all ? lanes : 0;
}
template <class T> __device__ inline unsigned warp32_match_all(T value, int* all) {
  return warp32_match_all(~0u, value, all);
}

// piece: WARP32_REDUCTIONS
// Combines a value over some or all lanes of the caller's warp.
template <class T, class Op> __device__ inline T warp32_reduce(unsigned lanes, T value, Op op) {
  unsigned rest = warp32_ballot(lanes, 1);
  if (rest == ~0u) {
    for (int step = 16; step; step /= 2) value = op(value, __shfl_xor(value, step, 32));
    return value;
  }
  T total = __shfl(value, __ffs(rest) - 1, 32);
  while (rest &= rest - 1) total = op(total, __shfl(value, __ffs(rest) - 1, 32));
  return total;
}
#define WARP32_REDUCTION(name, result)                                      \
  template <class T> __device__ inline auto name(unsigned lanes, T value) { \
    return warp32_reduce(lanes, +value, [](auto a, auto b) { return result; }); \
  }                                                                         \
  template <class T> __device__ inline auto name(T value) { return name(~0u, value); }
WARP32_REDUCTION(warp32_reduce_add, decltype(a)((unsigned)a + (unsigned)b))
WARP32_REDUCTION(warp32_reduce_min, a < b ? a : b)
WARP32_REDUCTION(warp32_reduce_max, a < b ? b : a)
WARP32_REDUCTION(warp32_reduce_and, a & b)
WARP32_REDUCTION(warp32_reduce_or, a | b)
WARP32_REDUCTION(warp32_reduce_xor, a ^ b)

// piece: SHUFFLES
// Shuffles of any type, a word at a time. HIP's own do not take bfloat16 in every release.
template <class T, class Move> __device__ inline T ported_words(T value, Move move) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (int& word : words) word = move(word);
  __builtin_memcpy((void*)&value, words, sizeof value);
  return value;
}
template <class T> __device__ inline T ported_shfl(T v, int lane, int width = warpSize) {
  return ported_words(v, [=](int word) { return __shfl(word, lane, width); });
}
template <class T> __device__ inline T ported_shfl_up(T v, int d, int width = warpSize) {
  return ported_words(v, [=](int word) { return __shfl_up(word, d, width); });
}
template <class T> __device__ inline T ported_shfl_down(T v, int d, int width = warpSize) {
  return ported_words(v, [=](int word) { return __shfl_down(word, d, width); });
}
template <class T> __device__ inline T ported_shfl_xor(T v, int d, int width = warpSize) {
  return ported_words(v, [=](int word) { return __shfl_xor(word, d, width); });
}

// piece: WARP32_SHUFFLES
// Shuffles that take CUDA's arguments. The lanes of a wave run together, so they need no mask.
template <class T> __device__ inline T warp32_shfl(unsigned, T v, int lane, int width = 32) {
  return ported_shfl(v, lane, width);
}
template <class T> __device__ inline T warp32_shfl_up(unsigned, T v, int d, int width = 32) {
  return ported_shfl_up(v, d, width);
}
template <class T> __device__ inline T warp32_shfl_down(unsigned, T v, int d, int width = 32) {
  return ported_shfl_down(v, d, width);
}
template <class T> __device__ inline T warp32_shfl_xor(unsigned, T v, int d, int width = 32) {
  return ported_shfl_xor(v, d, width);
}

// piece: WARP32_SYNC
__device__ inline void warp32_syncwarp(unsigned = 0) {
#if HIP_VERSION_MAJOR < 7 && defined(__AMDGCN__)
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#elif HIP_VERSION_MAJOR >= 7
  __syncwarp();
#endif
}

// piece: TILES
#include <hip/hip_cooperative_groups.h>
template <unsigned N, bool = (N <= 32)> struct ported_tile {
  template <class Parent> __device__ static void start(const Parent&) {}
  __device__ static void sync() { warp32_syncwarp(); }
  __device__ static int read(int word, unsigned rank) { return __shfl(word, rank, N); }
};
// HIP's groups, with tiles that vote and shuffle as CUDA's do in every release.
namespace ported_groups {
using cooperative_groups::coalesced_group, cooperative_groups::coalesced_threads;
using cooperative_groups::grid_group, cooperative_groups::this_grid, cooperative_groups::sync;
using cooperative_groups::thread_block, cooperative_groups::this_thread_block;
using cooperative_groups::thread_group, cooperative_groups::tiled_partition;
template <unsigned N, class = void> struct thread_block_tile : ported_tile<N> {
  unsigned rank, count;  // the thread's in the parent group, and that group's size
  __device__ thread_block_tile(unsigned rank, unsigned count) : rank(rank), count(count) {}
  __device__ operator thread_group() const { return tiled_partition(this_thread_block(), N); }
  __device__ static constexpr unsigned size() { return N; }
  __device__ static constexpr unsigned num_threads() { return N; }
  __device__ unsigned thread_rank() const { return rank % N; }
  __device__ unsigned meta_group_rank() const { return rank / N; }
  __device__ unsigned meta_group_size() const { return (count + N - 1) / N; }
  template <class T> __device__ T shfl(T v, unsigned from) const {
    return ported_words(v, [=](int word) { return ported_tile<N>::read(word, from % N); });
  }
  template <class T> __device__ T shfl_up(T v, unsigned d) const { return shfl(v, rank - (rank % N < d ? 0 : d)); }
  template <class T> __device__ T shfl_down(T v, unsigned d) const { return shfl(v, rank + (rank % N + d < N ? d : 0)); }
  template <class T> __device__ T shfl_xor(T v, unsigned bits) const { return shfl(v, rank ^ bits); }
  __device__ unsigned ballot(int p) const { return warp32_ballot(p) >> (__lane_id() & (32 - N)) & ~0u >> (32 - N); }
  __device__ int any(int p) const { static_assert(N <= 32, "no votes across warps"); return ballot(p) != 0; }
  __device__ int all(int p) const { return !any(!p); }
};
template <unsigned N> __device__ thread_block_tile<N> tiled_partition(const thread_block& block) {
  ported_tile<N>::start(block);
  return {block.thread_rank(), block.size()};
}
template <unsigned N, unsigned M> __device__ thread_block_tile<N> tiled_partition(const thread_block_tile<M>& tile) {
  ported_tile<N>::start(tile);
  return {tile.thread_rank(), M};
}
}

// piece: WIDE_TILES
// A tile of several warps. AMD has no barrier for part of a block, so its threads count arrivals.
template <unsigned N> struct ported_tile<N, false> {
  __device__ static unsigned thread() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
  __device__ static unsigned* arrivals() {
    __shared__ unsigned counts[1024 / N];
    return counts + thread() / N;
  }
  template <class Parent> __device__ static void start(const Parent& parent) {
    parent.sync();
    if (thread() % N == 0) *arrivals() = 0;
    parent.sync();
  }
  __device__ static void sync() {
    __threadfence_block();
    const unsigned round = atomicAdd(arrivals(), 1u) / N;
    while (atomicAdd(arrivals(), 0u) / N == round) {}
    __threadfence_block();
  }
  __device__ static int read(int word, unsigned rank) {
    __shared__ int words[1024];
    atomicExch(&words[thread()], word);
    sync();
    word = atomicOr(&words[thread() / N * N + rank], 0);
    sync();
    return word;
  }
};
namespace ported_groups {
template <unsigned = 1024> struct block_tile_memory {};
template <unsigned N> __device__ thread_block this_thread_block(block_tile_memory<N>&) { return this_thread_block(); }
}

// piece: GROUP_PLUS
namespace ported_groups { template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } }; }

// piece: GROUP_LESS
namespace ported_groups { template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } }; }

// piece: GROUP_GREATER
namespace ported_groups { template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } }; }

// piece: GROUP_BIT_AND
namespace ported_groups { template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } }; }

// piece: GROUP_BIT_OR
namespace ported_groups { template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } }; }

// piece: GROUP_BIT_XOR
namespace ported_groups { template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } }; }

// piece: GROUP_REDUCE
namespace ported_groups {
template <unsigned N, class T, class Op> __device__ T reduce(const thread_block_tile<N>& tile, T v, Op op) {
  for (unsigned d = N / 2; d; d /= 2) v = op(v, tile.shfl_xor(v, d));
  return v;
}
}

// piece: GROUP_COALESCED_REDUCE
namespace ported_groups {
template <class T, class Op> __device__ T reduce(const coalesced_group& group, T v, Op op) {
  const auto of = [&](unsigned rank) { return ported_words(v, [&](int word) { return group.shfl(word, rank); }); };
  T total = of(0);
  for (unsigned rank = 1; rank < group.size(); ++rank) total = op(total, of(rank));
  return total;
}
}

// piece: GROUP_LABELS
// The threads of a tile that pass the same label.
namespace ported_groups {
struct labeled_group {
  unsigned lanes;
  __device__ unsigned size() const { return __popc(lanes); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const { return __popc(lanes & ~(~0u << (__lane_id() & 31))); }
};
template <unsigned N, class T> __device__ labeled_group labeled_partition(const thread_block_tile<N>&, T label) {
  static_assert(N <= 32, "no labels across warps");
  return {warp32_match_any(~0u >> (32 - N) << (__lane_id() & (32 - N)), label)};
}
template <class T, class Op> __device__ T reduce(const labeled_group& group, T v, Op op) { return warp32_reduce(group.lanes, v, op); }
}

// piece: GROUP_SCANS
namespace ported_groups {
template <class Group, class T, class Op = plus<T>> __device__ T inclusive_scan(const Group& group, T v, Op op = {}) {
  for (unsigned d = 1; d < group.size(); d *= 2) {
    const T before = ported_words(v, [&](int word) { return group.shfl_up(word, d); });
    if (group.thread_rank() >= d) v = op(before, v);
  }
  return v;
}
template <class Group, class T, class Op = plus<T>> __device__ T exclusive_scan(const Group& group, T v, Op op = {}) {
  v = ported_words(ported_groups::inclusive_scan(group, v, op), [&](int word) { return group.shfl_up(word, 1); });
  return group.thread_rank() ? v : T{};
}
}

// piece: WARP32_LANES
// The caller's lane in its warp, and the lanes below or above it. hipCUB's count the whole wave.
__device__ inline unsigned warp32_lane_id() { return __lane_id() & 31; }
__device__ inline unsigned warp32_lane_mask_ge() { return ~0u << warp32_lane_id(); }
__device__ inline unsigned warp32_lane_mask_gt() { return warp32_lane_mask_ge() << 1; }
__device__ inline unsigned warp32_lane_mask_le() { return ~warp32_lane_mask_gt(); }
__device__ inline unsigned warp32_lane_mask_lt() { return ~warp32_lane_mask_ge(); }

// piece: WARP32_QUERY
// The kernels work in warps of 32, whatever the width of the device's waves.
inline hipError_t warp32_get_size(int* size, hipDeviceAttribute_t, int) {
  *size = 32;
  return hipSuccess;
}

// piece: CACHE_HINTS
// HIP has no cache hints. A load that must see other blocks' writes takes a fence instead.
template <class T> __device__ inline T ported_load(const T* p) { return *p; }
template <class T> __device__ inline T ported_load_fresh(const T* p) {
  __threadfence();
  return *p;
}
template <class T, class V> __device__ inline void ported_store(T* p, V value) { *p = value; }

// piece: DP4A
template <class Byte, class T> __device__ inline T ported_dot4(T a, T b, T sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += (Byte)(a >> bit) * (Byte)(b >> bit);
  return sum;
}
__device__ inline int ported_dp4a(int a, int b, int sum) {
  return ported_dot4<signed char>(a, b, sum);
}
__device__ inline unsigned ported_dp4a(unsigned a, unsigned b, unsigned sum) {
  return ported_dot4<unsigned char>(a, b, sum);
}
template <class Four, class T> __device__ inline auto ported_dp4a(Four a, Four b, T sum)
    -> decltype(sum + a.w) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// piece: DP2A
template <class Half, class Byte, class T> __device__ inline T ported_dot2(T a, T b, T sum) {
  return sum + (Half)a * (Byte)b + (Half)(a >> 16) * (Byte)(b >> 8);
}
__device__ inline int ported_dp2a_lo(int a, int b, int sum) {
  return ported_dot2<short, signed char>(a, b, sum);
}
__device__ inline unsigned ported_dp2a_lo(unsigned a, unsigned b, unsigned sum) {
  return ported_dot2<unsigned short, unsigned char>(a, b, sum);
}
template <class T, class S> __device__ inline T ported_dp2a_hi(T a, T b, S sum) {
  return ported_dp2a_lo(a, b >> 16, T(sum));
}

// piece: SIMD
// Applies `op` to each pair of the integers packed in `a` and `b`.
template <class Part, class Op> __device__ inline unsigned ported_simd(unsigned a, unsigned b, Op op) {
  constexpr int bits = 8 * sizeof(Part);
  unsigned packed = 0;
  for (int at = 0; at < 32; at += bits)
    packed |= (op((Part)(a >> at), (Part)(b >> at)) & ~(~0u << bits)) << at;
  return packed;
}
template <class Part> __device__ inline int ported_clamp(int x) {
  constexpr int count = 1 << 8 * sizeof(Part), low = (Part)-1 < 0 ? -count / 2 : 0;
  return x < low ? low : x < low + count ? x : low + count - 1;
}

// piece: EXTREMES
#define PORTED_EXTREMES(T, least, most)                                    \
  __host__ __device__ inline T least(T a, T b) { return b < a ? b : a; }   \
  __host__ __device__ inline T most(T a, T b) { return a < b ? b : a; }
PORTED_EXTREMES(unsigned, ported_umin, ported_umax)
PORTED_EXTREMES(long long, ported_llmin, ported_llmax)
PORTED_EXTREMES(unsigned long long, ported_ullmin, ported_ullmax)

// piece: SMALL_ATOMICS
// Updates 16 or 32 bits, through the word that holds them.
template <class T, class Op> __device__ inline T ported_update(T* p, Op op) {
  const size_t offset = (size_t)p & 3;
  unsigned* word = (unsigned*)((char*)p - offset);
  for (unsigned seen = *word;;) {
    T old;
    unsigned wanted = seen, expected = seen;
    __builtin_memcpy((void*)&old, (char*)&expected + offset, sizeof old);
    const T sum = op(old);
    __builtin_memcpy((char*)&wanted + offset, &sum, sizeof sum);
    seen = atomicCAS(word, expected, wanted);
    if (seen == expected) return old;
  }
}

// piece: HALF_ATOMICS
#include <hip/hip_fp16.h>
// These are templates, so that they give way where HIP has its own.
template <class = void> __device__ inline __half atomicAdd(__half* p, __half v) {
  return ported_update(p, [=](__half old) { return __hadd(old, v); });
}
template <class = void> __device__ inline __half2 atomicAdd(__half2* p, __half2 v) {
  return ported_update(p, [=](__half2 old) { return __hadd2(old, v); });
}

// piece: HALF2_EXTREMES
#include <hip/hip_fp16.h>
template <class T> __device__ inline T ported_hmax2(T a, T b) { return __hmax2(a, b); }
template <class T> __device__ inline T ported_hmin2(T a, T b) { return __hmin2(a, b); }
__device__ inline __half2 ported_hmax2(__half2 a, __half2 b) {
  return __halves2half2(__hmax(__low2half(a), __low2half(b)), __hmax(__high2half(a), __high2half(b)));
}
__device__ inline __half2 ported_hmin2(__half2 a, __half2 b) {
  return __halves2half2(__hmin(__low2half(a), __low2half(b)), __hmin(__high2half(a), __high2half(b)));
}

// piece: BFLOAT16_ATOMICS
#include <hip/hip_bf16.h>
// These are templates, so that they give way where HIP has its own.
template <class = void> __device__ inline __hip_bfloat16 atomicAdd(__hip_bfloat16* p, __hip_bfloat16 v) {
  return ported_update(p, [=](__hip_bfloat16 old) { return __hadd(old, v); });
}
template <class = void> __device__ inline __hip_bfloat162 atomicAdd(__hip_bfloat162* p, __hip_bfloat162 v) {
  return ported_update(p, [=](__hip_bfloat162 old) { return __hadd2(old, v); });
}

// piece: BFLOAT16_LOADS
#include <hip/hip_bf16.h>
// These are templates, so that they give way where HIP has its own.
template <class = void> __device__ inline __hip_bfloat16 __ldg(const __hip_bfloat16* p) { return *p; }
template <class = void> __device__ inline __hip_bfloat162 __ldg(const __hip_bfloat162* p) { return *p; }

// piece: BFLOAT16_CONVERSIONS
#include <hip/hip_bf16.h>
__host__ __device__ inline __hip_bfloat16 ported_to_bfloat16(float x) { return __float2bfloat16(x); }
__host__ __device__ inline __hip_bfloat162 ported_to_bfloat162(float low, float high) {
  return __float22bfloat162_rn(make_float2(low, high));
}
__host__ __device__ inline __hip_bfloat162 ported_to_bfloat162(float x) {
  return ported_to_bfloat162(x, x);
}

// piece: NANOSLEEP
// CUDA allows a sleep to be as short as zero.
__device__ inline void ported_nanosleep(unsigned) {
#ifdef __AMDGCN__
  __builtin_amdgcn_s_sleep(1);
#endif
}

// piece: MIN_MAX
#include <type_traits>
// HIP's min and max take only int on the host, and no mixed types. `None` lets any other one win.
template <class A, class B> using ported_number = typename std::enable_if<
    std::is_arithmetic<A>::value && std::is_arithmetic<B>::value, decltype(A() + B())>::type;
template <class A, class B, class... None, class T = ported_number<A, B>>
__host__ __device__ inline T min(A a, B b, None...) { return T(b) < T(a) || a != a ? T(b) : T(a); }
template <class A, class B, class... None, class T = ported_number<A, B>>
__host__ __device__ inline T max(A a, B b, None...) { return T(a) < T(b) || a != a ? T(b) : T(a); }
// On the device HIP makes doubles of two different integers, unless a closer match is at hand.
#define PORTED_MIXED(A, name) template <class B, class T = ported_number<A, B>, typename std::enable_if< \
    std::is_integral<B>::value && !std::is_same<A, B>::value, int>::type = 0> \
  __host__ __device__ inline T name(A a, B b) { return name(T(a), T(b)); }
#define PORTED_BOTH(A) PORTED_MIXED(signed A, min) PORTED_MIXED(signed A, max) PORTED_MIXED(unsigned A, min) PORTED_MIXED(unsigned A, max)
PORTED_BOTH(char) PORTED_BOTH(short) PORTED_BOTH(int) PORTED_BOTH(long) PORTED_BOTH(long long)

// piece: NO_MARKS
// Marks for NVIDIA's profiler do nothing here.
template <class... Any> inline int ported_no_mark(Any...) { return 0; }
// HIP's own switches of the profiler always fail.
inline hipError_t ported_no_profiler() { return hipSuccess; }

// piece: CUDA_STD
#include <cstddef>
namespace cuda { namespace std = ::std; }
