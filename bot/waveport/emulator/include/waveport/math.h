// The device math library, on top of the host's. Fast variants are as exact as the plain ones.
#pragma once
#include <waveport/machine.h>

// As on a GPU, a NaN operand loses.
template <class A, class B, class = std::enable_if_t<std::is_convertible_v<A, double> &&
                                                     std::is_convertible_v<B, double>>>
WAVEPORT_STEP constexpr auto min(A a, B b) {
  using Result = decltype(a + b);
  return b < a || a != a ? Result(b) : Result(a);
}
template <class A, class B, class = std::enable_if_t<std::is_convertible_v<A, double> &&
                                                     std::is_convertible_v<B, double>>>
WAVEPORT_STEP constexpr auto max(A a, B b) {
  using Result = decltype(a + b);
  return a < b || a != a ? Result(b) : Result(a);
}

#define WAVEPORT_EXTREMES(prefix, T)                            \
  WAVEPORT_BUILTIN T prefix##min(T a, T b) { return min(a, b); } \
  WAVEPORT_BUILTIN T prefix##max(T a, T b) { return max(a, b); }
WAVEPORT_EXTREMES(u, unsigned)
WAVEPORT_EXTREMES(ll, long long)
WAVEPORT_EXTREMES(ull, unsigned long long)

// glibc declares these names but does not export them, so they cannot be templates.
#define WAVEPORT_FAST(name) \
  extern "C" inline float __##name(float x) noexcept { return name(x); }
WAVEPORT_FAST(expf)
WAVEPORT_FAST(exp2f)
WAVEPORT_FAST(exp10f)
WAVEPORT_FAST(logf)
WAVEPORT_FAST(log2f)
WAVEPORT_FAST(log10f)
WAVEPORT_FAST(sinf)
WAVEPORT_FAST(cosf)
WAVEPORT_FAST(tanf)
WAVEPORT_FAST(tanhf)
extern "C" inline float __powf(float x, float y) noexcept { return powf(x, y); }
extern "C" inline void __sincosf(float x, float* sine, float* cosine) noexcept {
  sincosf(x, sine, cosine);
}
WAVEPORT_BUILTIN void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

namespace waveport {

// By bisection: erfc falls from 2 to 0 within these bounds.
WAVEPORT_BUILTIN double inverse_erfc(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
  double low = -28, high = 28;
  for (int step = 0; step < 64; ++step) {
    const double middle = (low + high) / 2;
    (erfc(middle) > y ? low : high) = middle;
  }
  return y == 1 ? 0 : low;
}

}  // namespace waveport

#define WAVEPORT_UNARY(name, result)                                     \
  WAVEPORT_BUILTIN double name(double x) { return result; }              \
  WAVEPORT_BUILTIN float name##f(float x) { return name(double(x)); }    \
  template <class T, std::enable_if_t<std::is_same_v<T, float>, int> = 0> \
  float name(T x) { return name##f(x); }
WAVEPORT_UNARY(rsqrt, 1 / sqrt(x))
WAVEPORT_UNARY(rcbrt, 1 / cbrt(x))
WAVEPORT_UNARY(sinpi, sin(M_PI * fmod(x, 2)))
WAVEPORT_UNARY(cospi, cos(M_PI * fmod(x, 2)))
WAVEPORT_UNARY(normcdf, erfc(-x * M_SQRT1_2) / 2)
WAVEPORT_UNARY(erfcinv, waveport::inverse_erfc(x))
WAVEPORT_UNARY(erfinv, erfcinv(1 - x))
WAVEPORT_UNARY(normcdfinv, -M_SQRT2 * erfcinv(2 * x))

#define WAVEPORT_GEOMETRY(T, f)                                                              \
  WAVEPORT_BUILTIN void sincospi##f(T x, T* sine, T* cosine) {                               \
    *sine = sinpi##f(x);                                                                     \
    *cosine = cospi##f(x);                                                                   \
  }                                                                                          \
  WAVEPORT_BUILTIN T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                         \
  WAVEPORT_BUILTIN T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }              \
  WAVEPORT_BUILTIN T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }            \
  WAVEPORT_BUILTIN T norm4d##f(T x, T y, T z, T w) { return hypot(norm3d##f(x, y, z), w); }  \
  WAVEPORT_BUILTIN T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
WAVEPORT_GEOMETRY(float, f)
WAVEPORT_GEOMETRY(double, )

WAVEPORT_BUILTIN float fdividef(float x, float y) { return x / y; }
WAVEPORT_BUILTIN float __fdividef(float x, float y) { return x / y; }
#ifdef WAVEPORT_AMD
WAVEPORT_BUILTIN float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }  // NaN stays
#else
WAVEPORT_BUILTIN float __saturatef(float x) { return x > 0 ? x < 1 ? x : 1 : 0; }
#endif
WAVEPORT_BUILTIN float __frsqrt_rn(float x) { return rsqrtf(x); }
WAVEPORT_BUILTIN float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
WAVEPORT_BUILTIN float __fmaf_ieee_rn(float x, float y, float z) { return fmaf(x, y, z); }
WAVEPORT_BUILTIN double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

#define WAVEPORT_ROUNDED(letter, T)                                   \
  WAVEPORT_BUILTIN T __##letter##add_rn(T x, T y) { return x + y; }   \
  WAVEPORT_BUILTIN T __##letter##sub_rn(T x, T y) { return x - y; }   \
  WAVEPORT_BUILTIN T __##letter##mul_rn(T x, T y) { return x * y; }   \
  WAVEPORT_BUILTIN T __##letter##div_rn(T x, T y) { return x / y; }   \
  WAVEPORT_BUILTIN T __##letter##rcp_rn(T x) { return 1 / x; }        \
  WAVEPORT_BUILTIN T __##letter##sqrt_rn(T x) { return sqrt(x); }
WAVEPORT_ROUNDED(f, float)
WAVEPORT_ROUNDED(d, double)

namespace waveport {

// A GPU saturates, and makes 0 of NaN.
template <class Integer> WAVEPORT_STEP Integer to_integer(double value, Rounding rounding) {
  constexpr Integer low = std::numeric_limits<Integer>::min();
  constexpr Integer high = std::numeric_limits<Integer>::max();
  value = rounding == Rounding::nearest ? rint(value)
          : rounding == Rounding::zero  ? trunc(value)
          : rounding == Rounding::up    ? ceil(value)
                                        : floor(value);
  return value != value ? 0 : value <= low ? low : value >= high ? high : Integer(value);
}

template <class Real> WAVEPORT_STEP Real to_real(long double exact, Rounding rounding) {
  const Real nearest = exact;
  if (rounding == Rounding::zero) rounding = exact < 0 ? Rounding::up : Rounding::down;
  if (rounding == Rounding::up && nearest < exact) return nextafter(nearest, Real(INFINITY));
  if (rounding == Rounding::down && nearest > exact) return nextafter(nearest, Real(-INFINITY));
  return nearest;
}

}  // namespace waveport

#define WAVEPORT_CONVERSION(To, name, From, convert)                                             \
  WAVEPORT_BUILTIN To name##_rn(From x) { return convert(x, waveport::Rounding::nearest); }      \
  WAVEPORT_BUILTIN To name##_rz(From x) { return convert(x, waveport::Rounding::zero); }         \
  WAVEPORT_BUILTIN To name##_ru(From x) { return convert(x, waveport::Rounding::up); }           \
  WAVEPORT_BUILTIN To name##_rd(From x) { return convert(x, waveport::Rounding::down); }
#define WAVEPORT_INTEGER_CONVERSIONS(Real, name, Integer)                                  \
  WAVEPORT_CONVERSION(Integer, __##Real##2##name, Real, waveport::to_integer<Integer>)     \
  WAVEPORT_CONVERSION(Real, __##name##2##Real, Integer, waveport::to_real<Real>)
#define WAVEPORT_REAL_CONVERSIONS(Real)                  \
  WAVEPORT_INTEGER_CONVERSIONS(Real, int, int)           \
  WAVEPORT_INTEGER_CONVERSIONS(Real, uint, unsigned)     \
  WAVEPORT_INTEGER_CONVERSIONS(Real, ll, long long)      \
  WAVEPORT_INTEGER_CONVERSIONS(Real, ull, unsigned long long)
WAVEPORT_REAL_CONVERSIONS(float)
WAVEPORT_REAL_CONVERSIONS(double)
WAVEPORT_CONVERSION(float, __double2float, double, waveport::to_real<float>)

#define WAVEPORT_SAME_BITS(To, name, From) \
  WAVEPORT_BUILTIN To name(From x) { return __builtin_bit_cast(To, x); }
WAVEPORT_SAME_BITS(int, __float_as_int, float)
WAVEPORT_SAME_BITS(unsigned, __float_as_uint, float)
WAVEPORT_SAME_BITS(float, __int_as_float, int)
WAVEPORT_SAME_BITS(float, __uint_as_float, unsigned)
WAVEPORT_SAME_BITS(long long, __double_as_longlong, double)
WAVEPORT_SAME_BITS(double, __longlong_as_double, long long)

WAVEPORT_BUILTIN int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
WAVEPORT_BUILTIN int __double2loint(double x) { return __double_as_longlong(x); }
WAVEPORT_BUILTIN double __hiloint2double(int high, int low) {
  return __longlong_as_double(uint64_t(high) << 32 | unsigned(low));
}
