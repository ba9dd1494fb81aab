// Integer intrinsics. Their parameter types are HIP's, so a 64-bit mask is narrowed as it is there.
#pragma once
#include <waveport/vectors.h>

WAVEPORT_BUILTIN int __popc(unsigned x) { return __builtin_popcount(x); }
WAVEPORT_BUILTIN int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
WAVEPORT_BUILTIN int __clz(int x) { return x ? __builtin_clz(x) : 32; }
WAVEPORT_BUILTIN int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
WAVEPORT_BUILTIN int __ffs(int x) { return __builtin_ffs(x); }
WAVEPORT_BUILTIN int __ffsll(long long x) { return __builtin_ffsll(x); }

WAVEPORT_BUILTIN unsigned long long __brevll(unsigned long long x) {
  x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
  x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
  return __builtin_bswap64(x);
}
WAVEPORT_BUILTIN unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

// The place of the offset-th set bit from `base`, upwards or downwards.
WAVEPORT_BUILTIN int __fns64(unsigned long long mask, unsigned base, int offset) {
  if (!offset) return mask >> base & 1 ? base : -1;
  const int step = offset > 0 ? 1 : -1;
  for (int place = base; place >= 0 && place < 64; place += step)
    if (mask >> place & 1 && !(offset -= step)) return place;
  return -1;
}
WAVEPORT_BUILTIN auto __fns(unsigned mask, unsigned base, int offset) {
#ifdef WAVEPORT_AMD
  return __fns64(mask, base, offset);
#else
  return unsigned(__fns64(mask, base, offset));
#endif
}

WAVEPORT_BUILTIN unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t(high) << 32 | low) << (shift & 31) >> 32;
}
WAVEPORT_BUILTIN unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t(high) << 32 | low) >> (shift & 31);
}
WAVEPORT_BUILTIN unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
WAVEPORT_BUILTIN unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

WAVEPORT_BUILTIN unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> (selectors >> 4 * i & 7) * 8 & 0xff) << 8 * i;
  return result;
}

WAVEPORT_BUILTIN unsigned __bitextract_u32(unsigned x, unsigned offset, unsigned width) {
  return x >> (offset & 31) & ((1u << (width & 31)) - 1);
}

WAVEPORT_BUILTIN int __mul24(int a, int b) { return int64_t(a << 8 >> 8) * (b << 8 >> 8); }
WAVEPORT_BUILTIN unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
WAVEPORT_BUILTIN int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
WAVEPORT_BUILTIN unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
WAVEPORT_BUILTIN long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
WAVEPORT_BUILTIN unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __uint128_t(a) * b >> 64;
}

WAVEPORT_BUILTIN int __hadd(int a, int b) { return (int64_t(a) + b) >> 1; }
WAVEPORT_BUILTIN int __rhadd(int a, int b) { return (int64_t(a) + b + 1) >> 1; }
WAVEPORT_BUILTIN unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t(a) + b) >> 1; }
WAVEPORT_BUILTIN unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t(a) + b + 1) >> 1; }
WAVEPORT_BUILTIN unsigned __sad(int a, int b, unsigned sum) { return sum + llabs(int64_t(a) - b); }
WAVEPORT_BUILTIN unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return sum + (a > b ? a - b : b - a);
}

// NVIDIA's functions on the bytes or halves of a word.
WAVEPORT_BUILTIN int __dp4a(int a, int b, int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += int8_t(a >> shift) * int8_t(b >> shift);
  return sum;
}
WAVEPORT_BUILTIN unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += uint8_t(a >> shift) * uint8_t(b >> shift);
  return sum;
}
WAVEPORT_BUILTIN int __dp4a(char4 a, char4 b, int sum) {
  return __dp4a(__builtin_bit_cast(int, a), __builtin_bit_cast(int, b), sum);
}
WAVEPORT_BUILTIN unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) {
  return __dp4a(__builtin_bit_cast(unsigned, a), __builtin_bit_cast(unsigned, b), sum);
}

namespace waveport {

template <class Part> WAVEPORT_STEP int saturated(int value) {
  constexpr int low = std::numeric_limits<Part>::min(), high = std::numeric_limits<Part>::max();
  return value < low ? low : value > high ? high : value;
}

}  // namespace waveport

#define WAVEPORT_PACKED_AS(name, Type, result)                                    \
  WAVEPORT_BUILTIN unsigned name(unsigned left, unsigned right) {                 \
    using Part = Type;                                                            \
    unsigned packed = 0;                                                          \
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part)) {             \
      const int a = Part(left >> shift), b = Part(right >> shift);                \
      packed |= unsigned(std::make_unsigned_t<Part>(result)) << shift;            \
    }                                                                             \
    return packed;                                                                \
  }
#define WAVEPORT_PACKED(name, integer, result)          \
  WAVEPORT_PACKED_AS(name##4, integer##8_t, result)     \
  WAVEPORT_PACKED_AS(name##2, integer##16_t, result)
#define WAVEPORT_PACKED_BOTH(name, result) \
  WAVEPORT_PACKED(name##s, int, result) WAVEPORT_PACKED(name##u, uint, result)
WAVEPORT_PACKED(__vadd, uint, a + b)
WAVEPORT_PACKED(__vsub, uint, a - b)
WAVEPORT_PACKED(__vaddss, int, waveport::saturated<Part>(a + b))
WAVEPORT_PACKED(__vaddus, uint, waveport::saturated<Part>(a + b))
WAVEPORT_PACKED(__vsubss, int, waveport::saturated<Part>(a - b))
WAVEPORT_PACKED(__vsubus, uint, waveport::saturated<Part>(a - b))
WAVEPORT_PACKED(__vcmpeq, uint, -(a == b))
WAVEPORT_PACKED(__vcmpne, uint, -(a != b))
WAVEPORT_PACKED_BOTH(__vcmpgt, -(a > b))
WAVEPORT_PACKED_BOTH(__vcmpge, -(a >= b))
WAVEPORT_PACKED_BOTH(__vcmplt, -(a < b))
WAVEPORT_PACKED_BOTH(__vcmple, -(a <= b))
WAVEPORT_PACKED_BOTH(__vmax, a > b ? a : b)
WAVEPORT_PACKED_BOTH(__vmin, a < b ? a : b)
WAVEPORT_PACKED_BOTH(__vabsdiff, a > b ? a - b : b - a)
