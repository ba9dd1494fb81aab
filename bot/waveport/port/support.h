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

// piece: WARP32_SHUFFLES
// Shuffles that take CUDA's arguments. The lanes of a wave run together, so they need no mask.
template <class T> __device__ inline auto warp32_shfl(unsigned, T v, int lane, int width = 32) {
  return __shfl(v, lane, width);
}
template <class T> __device__ inline auto warp32_shfl_up(unsigned, T v, int d, int width = 32) {
  return __shfl_up(v, d, width);
}
template <class T> __device__ inline auto warp32_shfl_down(unsigned, T v, int d, int width = 32) {
  return __shfl_down(v, d, width);
}
template <class T> __device__ inline auto warp32_shfl_xor(unsigned, T v, int d, int width = 32) {
  return __shfl_xor(v, d, width);
}

// piece: WARP32_SYNC
__device__ inline void warp32_syncwarp(unsigned = 0) { __syncwarp(); }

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

// piece: NANOSLEEP
// CUDA allows a sleep to be as short as zero.
__device__ inline void ported_nanosleep(unsigned) {
#ifdef __AMDGCN__
  __builtin_amdgcn_s_sleep(1);
#endif
}
