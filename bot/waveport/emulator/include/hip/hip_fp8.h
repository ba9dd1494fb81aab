// Both FP8 families: OCP, and the FNUZ formats of gfx942.
#pragma once
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
#define __NV_E4M3 __HIP_E4M3
#define __NV_E5M2 __HIP_E5M2

using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __hip_fp8x4_storage_t = unsigned;

namespace waveport {

constexpr Format fp8_formats[] = {e4m3, e5m2, e4m3_fnuz, e5m2_fnuz};

WAVEPORT_BUILTIN unsigned to_fp8(double value, __hip_fp8_interpretation_t kind,
                                 __hip_saturation_t saturation = __HIP_SATFINITE) {
  return narrow(value, fp8_formats[kind], Rounding::nearest, saturation);
}

WAVEPORT_BUILTIN float from_fp8(unsigned packed, __hip_fp8_interpretation_t kind, int index = 0) {
  return widen(packed >> 8 * index & 0xff, fp8_formats[kind]);
}

template <__hip_fp8_interpretation_t kind> struct Fp8 {
  __hip_fp8_storage_t __x;

  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret = kind;

  Fp8() = default;
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, double>>>
  Fp8(T value) : __x(to_fp8(value, kind)) {}
  operator float() const { return from_fp8(__x, kind); }
};

template <__hip_fp8_interpretation_t kind> struct Fp8x2 {
  __hip_fp8x2_storage_t __x;

  Fp8x2() = default;
  template <class Pair, class = decltype(Pair::y)>
  Fp8x2(Pair pair) : __x(to_fp8(pair.x, kind) | to_fp8(pair.y, kind) << 8) {}
  operator float2() const { return {from_fp8(__x, kind), from_fp8(__x, kind, 1)}; }
  operator __half2() const { return {from_fp8(__x, kind), from_fp8(__x, kind, 1)}; }
};

template <__hip_fp8_interpretation_t kind> struct Fp8x4 {
  __hip_fp8x4_storage_t __x;

  Fp8x4() = default;
  template <class Pair>
  Fp8x4(Pair low, Pair high) : __x(Fp8x2<kind>(low).__x | unsigned(Fp8x2<kind>(high).__x) << 16) {}
  template <class Four, class = decltype(Four::w)>
  Fp8x4(Four four) : Fp8x4(double2{four.x, four.y}, double2{four.z, four.w}) {}
  operator float4() const {
    return {from_fp8(__x, kind), from_fp8(__x, kind, 1), from_fp8(__x, kind, 2), from_fp8(__x, kind, 3)};
  }
};

}  // namespace waveport

#define WAVEPORT_FP8_TYPES(vendor, format, kind)          \
  using vendor##_fp8_##format = waveport::Fp8<kind>;      \
  using vendor##_fp8x2_##format = waveport::Fp8x2<kind>;  \
  using vendor##_fp8x4_##format = waveport::Fp8x4<kind>;
WAVEPORT_FP8_TYPES(__hip, e4m3, __HIP_E4M3)
WAVEPORT_FP8_TYPES(__hip, e5m2, __HIP_E5M2)
WAVEPORT_FP8_TYPES(__hip, e4m3_fnuz, __HIP_E4M3_FNUZ)
WAVEPORT_FP8_TYPES(__hip, e5m2_fnuz, __HIP_E5M2_FNUZ)

#define WAVEPORT_TO_FP8(name, From, One, pair_name, FromPair, Two)                                 \
  WAVEPORT_BUILTIN __hip_fp8_storage_t __hip_cvt_##name##_to_fp8(                                  \
      From value, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) {                \
    return waveport::to_fp8(One(value), kind, saturation);                                         \
  }                                                                                                \
  WAVEPORT_BUILTIN __hip_fp8x2_storage_t __hip_cvt_##pair_name##_to_fp8x2(                         \
      FromPair values, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) {           \
    const Two pair = values;                                                                       \
    return waveport::to_fp8(pair.x, kind, saturation) | waveport::to_fp8(pair.y, kind, saturation) << 8; \
  }
WAVEPORT_TO_FP8(float, float, float, float2, float2, float2)
WAVEPORT_TO_FP8(double, double, double, double2, double2, double2)
WAVEPORT_TO_FP8(halfraw, __half_raw, __half, halfraw2, __half2_raw, __half2)
WAVEPORT_TO_FP8(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat16, bfloat16raw2, __hip_bfloat162_raw,
                __hip_bfloat162)

WAVEPORT_BUILTIN __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t bits,
                                                     __hip_fp8_interpretation_t kind) {
  return {__half(waveport::from_fp8(bits, kind)).__x};
}

WAVEPORT_BUILTIN __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t bits,
                                                         __hip_fp8_interpretation_t kind) {
  return __half2(waveport::from_fp8(bits, kind), waveport::from_fp8(bits, kind, 1));
}
