// One 16-bit type and its pair. float16.h includes this once for half and once for bfloat16.

#define OneRaw WAVEPORT_JOIN(One, _raw, )
#define TwoRaw WAVEPORT_JOIN(Two, _raw, )
// NAMED(__float2, _rn) is __float2half_rn or __float2bfloat16_rn.
#define NAMED(before, after) WAVEPORT_JOIN(before, WAVEPORT_WORD, after)

struct OneRaw {
  unsigned short x;
};

struct alignas(4) TwoRaw {
  unsigned short x, y;
};

struct One {
  unsigned short __x;

  One() = default;
  WAVEPORT_STEP constexpr One(OneRaw raw) : __x(raw.x) {}
  template <class T, class = std::enable_if_t<!std::is_class_v<T> && std::is_convertible_v<T, double>>>
  WAVEPORT_STEP One(T value) : __x(waveport::narrow(value, WAVEPORT_FORMAT)) {}
  template <class T, std::enable_if_t<std::is_class_v<T> && std::is_convertible_v<T, float> &&
                                      !waveport::same_format<T, One>, int> = 0>
  explicit One(const T& value) : One(float(value)) {}
  template <class T, std::enable_if_t<waveport::same_format<T, One>, long> = 0>
  One(const T& value) : __x(value.x) {}
  template <class T, std::enable_if_t<waveport::same_format<T, One>, long> = 0> operator T() const {
    return T(__x, T::from_bits());
  }

  operator float() const { return waveport::widen(__x, WAVEPORT_FORMAT); }
  operator float() const volatile { return waveport::widen(__x, WAVEPORT_FORMAT); }
  template <class T, class = std::enable_if_t<std::is_same_v<T, OneRaw>>> operator T() const {
    return {__x};
  }

  // Templates, so that the type stays trivial to copy.
  template <class T, class = std::enable_if_t<std::is_same_v<T, volatile One>>>
  One(T& other) : __x(other.__x) {}
  template <class T> void operator=(const T& value) volatile { __x = One(value).__x; }
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, One>>>
  One& operator=(const T& value) {
    __x = One(value).__x;
    return *this;
  }

  One& operator++() { return *this = One(float(*this) + 1); }
  One& operator--() { return *this = One(float(*this) - 1); }
  One operator++(int) { return std::exchange(*this, One(float(*this) + 1)); }
  One operator--(int) { return std::exchange(*this, One(float(*this) - 1)); }

  static One rounded(double value, waveport::Rounding rounding) {
    return OneRaw{static_cast<unsigned short>(waveport::narrow(value, WAVEPORT_FORMAT, rounding))};
  }
};

struct alignas(4) Two {
  One x, y;

  Two() = default;
  WAVEPORT_STEP constexpr Two(One x, One y) : x(x), y(y) {}
  constexpr Two(TwoRaw raw) : x(OneRaw{raw.x}), y(OneRaw{raw.y}) {}
  operator TwoRaw() const { return {x.__x, y.__x}; }
};

// Between One and a plain number, the conversion to float leads to the built-in operator.
#define ARITHMETIC(sign, name)                                                                  \
  WAVEPORT_BUILTIN One name(One a, One b) { return float(a) sign float(b); }                    \
  WAVEPORT_BUILTIN One name##_rn(One a, One b) { return name(a, b); }                           \
  WAVEPORT_BUILTIN One name##_sat(One a, One b) { return __saturatef(name(a, b)); }             \
  WAVEPORT_BUILTIN Two name##2(Two a, Two b) { return {name(a.x, b.x), name(a.y, b.y)}; }       \
  WAVEPORT_BUILTIN Two name##2_rn(Two a, Two b) { return name##2(a, b); }                       \
  WAVEPORT_BUILTIN Two name##2_sat(Two a, Two b) {                                              \
    return {name##_sat(a.x, b.x), name##_sat(a.y, b.y)};                                        \
  }                                                                                             \
  template <class A, class B,                                                                   \
            std::enable_if_t<std::is_same_v<A, One> && std::is_same_v<B, One>, One*> = nullptr> \
  WAVEPORT_STEP One operator sign(A a, B b) { return float(a) sign float(b); }                  \
  template <class = void> Two operator sign(const Two& a, const Two& b) { return name##2(a, b); } \
  template <class = void> One& operator sign##=(One& a, const One& b) { return a = name(a, b); } \
  template <class = void> Two& operator sign##=(Two& a, const Two& b) { return a = name##2(a, b); }
ARITHMETIC(+, __hadd)
ARITHMETIC(-, __hsub)
ARITHMETIC(*, __hmul)
ARITHMETIC(/, __hdiv)
WAVEPORT_BUILTIN Two __h2div(Two a, Two b) { return __hdiv2(a, b); }

#define FUSED(suffix, result)                                                 \
  WAVEPORT_BUILTIN One __hfma##suffix(One a, One b, One c) {                  \
    const double exact = double(float(a)) * float(b) + float(c);              \
    return result;                                                            \
  }                                                                           \
  WAVEPORT_BUILTIN Two __hfma2##suffix(Two a, Two b, Two c) {                 \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};    \
  }
FUSED(, exact)
FUSED(_sat, __saturatef(One(exact)))
FUSED(_relu, exact < 0 ? 0 : exact)

#define BINARY(name, pair_name, result)                 \
  WAVEPORT_BUILTIN One name(One left, One right) {      \
    const float a = left, b = right;                    \
    return result;                                      \
  }                                                     \
  WAVEPORT_BUILTIN Two pair_name(Two a, Two b) { return {name(a.x, b.x), name(a.y, b.y)}; }
BINARY(__hmax, __hmax2, fmaxf(a, b))
BINARY(__hmin, __hmin2, fminf(a, b))
BINARY(__hmax_nan, __hmax2_nan, a != a || a > b ? a : b)
BINARY(__hmin_nan, __hmin2_nan, a != a || a < b ? a : b)

#define COMPARISON(name, result)                                                                \
  WAVEPORT_BUILTIN bool __h##name(One left, One right) {                                        \
    const float a = left, b = right;                                                            \
    return result;                                                                              \
  }                                                                                             \
  WAVEPORT_BUILTIN Two __h##name##2(Two a, Two b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  WAVEPORT_BUILTIN unsigned __h##name##2_mask(Two a, Two b) {                                   \
    return 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y);                   \
  }                                                                                             \
  WAVEPORT_BUILTIN bool __hb##name##2(Two a, Two b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define ORDERED_AND_NOT(name, sign)                      \
  COMPARISON(name, a sign b && a == a && b == b)         \
  COMPARISON(name##u, a sign b || a != a || b != b)      \
  WAVEPORT_BUILTIN bool operator sign(const Two& a, const Two& b) { return __hb##name##2(a, b); }
ORDERED_AND_NOT(eq, ==)
ORDERED_AND_NOT(ne, !=)
ORDERED_AND_NOT(lt, <)
ORDERED_AND_NOT(le, <=)
ORDERED_AND_NOT(gt, >)
ORDERED_AND_NOT(ge, >=)

#define UNARY(name, pair_name, result)   \
  WAVEPORT_BUILTIN One name(One value) { \
    const float x = value;               \
    return result;                       \
  }                                      \
  WAVEPORT_BUILTIN Two pair_name(Two a) { return {name(a.x), name(a.y)}; }
#define FROM_LIBRARY(name) UNARY(h##name, h2##name, name##f(x))
UNARY(__hneg, __hneg2, -x)
UNARY(__habs, __habs2, fabsf(x))
UNARY(hrcp, h2rcp, 1 / x)
FROM_LIBRARY(ceil) FROM_LIBRARY(floor) FROM_LIBRARY(rint) FROM_LIBRARY(trunc)
FROM_LIBRARY(exp) FROM_LIBRARY(exp2) FROM_LIBRARY(exp10)
FROM_LIBRARY(log) FROM_LIBRARY(log2) FROM_LIBRARY(log10)
FROM_LIBRARY(sin) FROM_LIBRARY(cos) FROM_LIBRARY(tanh) FROM_LIBRARY(sqrt) FROM_LIBRARY(rsqrt)

template <class T, std::enable_if_t<std::is_same_v<T, One>, One*> = nullptr> One operator-(T a) {
  return __hneg(a);
}
WAVEPORT_BUILTIN Two operator-(const Two& a) { return __hneg2(a); }
WAVEPORT_BUILTIN bool __hisnan(One a) { return isnan(float(a)); }
WAVEPORT_BUILTIN Two __hisnan2(Two a) { return {__hisnan(a.x), __hisnan(a.y)}; }
WAVEPORT_BUILTIN int __hisinf(One a) { return __builtin_isinf_sign(float(a)); }

WAVEPORT_BUILTIN One NAMED(__float2, )(float x) { return x; }
WAVEPORT_BUILTIN One NAMED(__double2, )(double x) { return x; }
WAVEPORT_BUILTIN float NAMED(__, 2float)(One a) { return a; }
WAVEPORT_BUILTIN float2 NAMED(__, 22float2)(Two a) { return {a.x, a.y}; }
WAVEPORT_BUILTIN Two NAMED(__float2, 2_rn)(float x) { return {x, x}; }
WAVEPORT_BUILTIN Two NAMED(__floats2, 2_rn)(float x, float y) { return {x, y}; }
WAVEPORT_BUILTIN Two NAMED(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }

#define CONVERSION(...) WAVEPORT_CONVERSION(__VA_ARGS__)
#define INTEGER_CONVERSIONS(name, Integer)                                    \
  CONVERSION(Integer, NAMED(__, 2##name), One, waveport::to_integer<Integer>) \
  CONVERSION(One, NAMED(__##name##2, ), Integer, One::rounded)
CONVERSION(One, NAMED(__float2, ), float, One::rounded)
INTEGER_CONVERSIONS(short, short)
INTEGER_CONVERSIONS(ushort, unsigned short)
INTEGER_CONVERSIONS(int, int)
INTEGER_CONVERSIONS(uint, unsigned)
INTEGER_CONVERSIONS(ll, long long)
INTEGER_CONVERSIONS(ull, unsigned long long)

WAVEPORT_BUILTIN short NAMED(__, _as_short)(One a) { return a.__x; }
WAVEPORT_BUILTIN unsigned short NAMED(__, _as_ushort)(One a) { return a.__x; }
WAVEPORT_BUILTIN One NAMED(__short_as_, )(unsigned short bits) { return OneRaw{bits}; }
WAVEPORT_BUILTIN One NAMED(__ushort_as_, )(unsigned short bits) { return OneRaw{bits}; }

WAVEPORT_BUILTIN Two NAMED(make_, 2)(One x, One y) { return {x, y}; }
WAVEPORT_BUILTIN Two NAMED(__halves2, 2)(One x, One y) { return {x, y}; }
WAVEPORT_BUILTIN Two WAVEPORT_JOIN(NAMED(__, 2), WAVEPORT_WORD, 2)(One a) { return {a, a}; }
WAVEPORT_BUILTIN Two __lowhigh2highlow(Two a) { return {a.y, a.x}; }

#define PART(name, member)                                                              \
  WAVEPORT_BUILTIN float __##name##2float(Two a) { return a.member; }                   \
  WAVEPORT_BUILTIN One NAMED(__##name##2, )(Two a) { return a.member; }                 \
  WAVEPORT_BUILTIN Two NAMED(__##name##2, 2)(Two a) { return {a.member, a.member}; }    \
  WAVEPORT_BUILTIN Two NAMED(__##name##s2, 2)(Two a, Two b) { return {a.member, b.member}; }
PART(low, x)
PART(high, y)

#undef ARITHMETIC
#undef BINARY
#undef COMPARISON
#undef CONVERSION
#undef FROM_LIBRARY
#undef FUSED
#undef INTEGER_CONVERSIONS
#undef NAMED
#undef ORDERED_AND_NOT
#undef PART
#undef UNARY
#undef One
#undef OneRaw
#undef Two
#undef TwoRaw
#undef WAVEPORT_FORMAT
#undef WAVEPORT_WORD
