// float4 and its kin, with HIP's operators.
#pragma once
#include <waveport/machine.h>

namespace waveport {

template <class T> struct VectorTraits {};
template <class V> using Element = typename VectorTraits<V>::element;

template <class V> Element<V> element(const V& vector, unsigned index) {
  return (&vector.x)[index];
}
template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
WAVEPORT_STEP T element(T scalar, unsigned) {
  return scalar;
}

// The vector type of an operation between two of one type, or between one and a number.
template <class A, class B, class = void> struct Operation {};
template <class A, class B>
struct Operation<A, B, std::enable_if_t<sizeof(Element<A>) &&
                                        (std::is_same_v<A, B> || std::is_arithmetic_v<B>)>> {
  using type = A;
};
template <class A, class B>
struct Operation<A, B, std::enable_if_t<std::is_arithmetic_v<A> && sizeof(Element<B>)>> {
  using type = B;
};

}  // namespace waveport

#define WAVEPORT_VECTOR_OF(V, T) \
  template <> struct waveport::VectorTraits<V> { using element = T; };
#define WAVEPORT_VECTORS_BUT_3(name, T)                                                \
  struct name##1 { T x; };                                                             \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                   \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };        \
  WAVEPORT_VECTOR_OF(name##1, T) WAVEPORT_VECTOR_OF(name##2, T)                        \
  WAVEPORT_VECTOR_OF(name##3, T) WAVEPORT_VECTOR_OF(name##4, T)                        \
  WAVEPORT_BUILTIN constexpr name##1 make_##name##1(T x) { return {x}; }               \
  WAVEPORT_BUILTIN constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }       \
  WAVEPORT_BUILTIN constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  WAVEPORT_BUILTIN constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define WAVEPORT_VECTORS(name, T) \
  struct name##3 { T x, y, z; };  \
  WAVEPORT_VECTORS_BUT_3(name, T)
WAVEPORT_VECTORS(char, signed char)
WAVEPORT_VECTORS(uchar, unsigned char)
WAVEPORT_VECTORS(short, short)
WAVEPORT_VECTORS(ushort, unsigned short)
WAVEPORT_VECTORS(int, int)
WAVEPORT_VECTORS_BUT_3(uint, unsigned)
WAVEPORT_VECTORS(long, long)
WAVEPORT_VECTORS(ulong, unsigned long)
WAVEPORT_VECTORS(longlong, long long)
WAVEPORT_VECTORS(ulonglong, unsigned long long)
WAVEPORT_VECTORS(float, float)
WAVEPORT_VECTORS(double, double)

#define WAVEPORT_VECTOR_OPERATOR(sign)                                                   \
  template <class A, class B, class V = typename waveport::Operation<A, B>::type>        \
  WAVEPORT_STEP V operator sign(const A& a, const B& b) {                                \
    using T = waveport::Element<V>;                                                      \
    V result;                                                                            \
    for (unsigned i = 0; i < sizeof(V) / sizeof(T); ++i)                                 \
      (&result.x)[i] = T(waveport::element(a, i)) sign T(waveport::element(b, i));       \
    return result;                                                                       \
  }                                                                                      \
  template <class V, class B, class = waveport::Element<V>>                              \
  V& operator sign##=(V& a, const B& b) {                                                \
    return a = a sign b;                                                                 \
  }
WAVEPORT_VECTOR_OPERATOR(+)
WAVEPORT_VECTOR_OPERATOR(-)
WAVEPORT_VECTOR_OPERATOR(*)
WAVEPORT_VECTOR_OPERATOR(/)
WAVEPORT_VECTOR_OPERATOR(%)
WAVEPORT_VECTOR_OPERATOR(&)
WAVEPORT_VECTOR_OPERATOR(|)
WAVEPORT_VECTOR_OPERATOR(^)
WAVEPORT_VECTOR_OPERATOR(<<)
WAVEPORT_VECTOR_OPERATOR(>>)

template <class V, class = waveport::Element<V>> V operator-(const V& a) { return a * -1; }
template <class V, class = waveport::Element<V>> V operator~(const V& a) { return a ^ -1; }

template <class A, class B, class V = typename waveport::Operation<A, B>::type>
WAVEPORT_STEP bool operator==(const A& a, const B& b) {
  for (unsigned i = 0; i < sizeof(V) / sizeof(waveport::Element<V>); ++i)
    if (waveport::element(a, i) != waveport::element(b, i)) return false;
  return true;
}
template <class A, class B, class = typename waveport::Operation<A, B>::type>
bool operator!=(const A& a, const B& b) {
  return !(a == b);
}
