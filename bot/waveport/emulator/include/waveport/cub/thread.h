// Types, operators, and what one thread does alone.
#pragma once

namespace WAVEPORT_CUB {

struct NullType {};
template <int value> struct Int2Type { enum { VALUE = value }; };
template <int n> struct Log2 { enum { VALUE = n < 2 ? 0 : 32 - __builtin_clz(n - 1) }; };
template <int n> struct PowerOfTwo { enum { VALUE = !(n & (n - 1)) }; };

template <class T> struct Uninitialized {
  alignas(T) char storage[sizeof(T)];
  WAVEPORT_STEP T& Alias() { return reinterpret_cast<T&>(*this); }
};

template <class K, class V> struct KeyValuePair {
  using Key = K;
  using Value = V;
  K key;
  V value;
  KeyValuePair() = default;
  KeyValuePair(const K& key, const V& value) : key(key), value(value) {}
  bool operator!=(const KeyValuePair& other) const { return key != other.key || value != other.value; }
};

template <class T> struct DoubleBuffer {
  T* d_buffers[2];
  int selector = 0;
  DoubleBuffer(T* current = nullptr, T* alternate = nullptr) : d_buffers{current, alternate} {}
  T* Current() { return d_buffers[selector]; }
  T* Alternate() { return d_buffers[selector ^ 1]; }
};

template <class T> struct Traits {
  static T Max() {
    if constexpr (std::is_class_v<T>) return __builtin_bit_cast(T, uint16_t(std::is_same_v<T, __half> ? 0x7bff : 0x7f7f));
    else return std::numeric_limits<T>::max();
  }
  static T Lowest() {
    if constexpr (std::is_class_v<T>) return -Max();
    else return std::numeric_limits<T>::lowest();
  }
};
template <class T> using FpLimits = Traits<T>;
template <class T> using NumericTraits = Traits<T>;

#define WAVEPORT_CUB_OPERATOR(Name, result)                                                      \
  struct Name {                                                                                  \
    template <class A, class B> constexpr auto operator()(const A& a, const B& b) const { return result; } \
  };
WAVEPORT_CUB_OPERATOR(Sum, a + b)
WAVEPORT_CUB_OPERATOR(Difference, a - b)
WAVEPORT_CUB_OPERATOR(Max, b > a ? b : a)
WAVEPORT_CUB_OPERATOR(Min, b < a ? b : a)
WAVEPORT_CUB_OPERATOR(Equality, a == b)
WAVEPORT_CUB_OPERATOR(Inequality, a != b)
WAVEPORT_CUB_OPERATOR(ArgMax, b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a)
WAVEPORT_CUB_OPERATOR(ArgMin, b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a)

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

template <CacheLoadModifier how = LOAD_DEFAULT, class In> auto ThreadLoad(In in) {
  if constexpr (how == LOAD_CV || how == LOAD_VOLATILE) return __ldcv(&*in);
  else return *in;
}
template <CacheStoreModifier how = STORE_DEFAULT, class Out, class T> void ThreadStore(Out out, T value) {
  if constexpr (how == STORE_VOLATILE || how == STORE_WT) atomicExch(&*out, value);
  else *out = value;
}

WAVEPORT_BUILTIN unsigned LaneId() { return waveport::lane; }
WAVEPORT_BUILTIN unsigned WarpId() { return waveport::thread_rank / warpSize; }
WAVEPORT_BUILTIN int RowMajorTid(int, int, int) { return waveport::thread_rank; }
WAVEPORT_BUILTIN auto LaneMaskLt() { return __lanemask_lt(); }
WAVEPORT_BUILTIN auto LaneMaskGt() { return __lanemask_gt(); }
WAVEPORT_BUILTIN auto LaneMaskLe() { return ~__lanemask_gt(); }
WAVEPORT_BUILTIN auto LaneMaskGe() { return ~__lanemask_lt(); }
WAVEPORT_BUILTIN void CTA_SYNC() { __syncthreads(); }
WAVEPORT_BUILTIN void WARP_SYNC(waveport::Lanes = 0) { waveport::meet_fence({}); }

template <int width, int = 0> waveport::Ballot WarpMask(unsigned warp) {
  const waveport::Ballot ones = waveport::Ballot(-1) >> (8 * sizeof(ones) - width);
  return PowerOfTwo<width>::VALUE && width < warpSize ? ones << warp * width % warpSize : ones;
}

// hipCUB takes no notice of the first or the last lane, nor of the mask.
template <int width, class T> WAVEPORT_STEP T ShuffleIndex(T value, int lane, waveport::Lanes) {
  return __shfl(value, lane, width);
}
template <int width, class T> WAVEPORT_STEP T ShuffleUp(T value, int by, int first, waveport::Lanes) {
  const T other = __shfl_up(value, by, width);
  return !waveport::target.amd() && int(LaneId() % width) - by < first ? value : other;
}
template <int width, class T> WAVEPORT_STEP T ShuffleDown(T value, int by, int last, waveport::Lanes) {
  const T other = __shfl_down(value, by, width);
  return !waveport::target.amd() && int(LaneId() % width) + by > last ? value : other;
}

namespace model {

// Where a thread's items lie among those of its group.
struct Layout {
  int first, step;
  WAVEPORT_STEP int operator[](int item) const { return first + item * step; }
};
WAVEPORT_BUILTIN Layout blocked(int rank, int items) { return {rank * items, 1}; }
WAVEPORT_BUILTIN Layout striped(int rank, int threads) { return {rank, threads}; }
WAVEPORT_BUILTIN Layout warp_striped(int rank, int items) {
  return {rank / warpSize * warpSize * items + rank % warpSize, warpSize};
}

template <class In, class T, int count, class... Fallback>
void load(Layout at, In in, T (&items)[count], int valid = INT_MAX, Fallback... fallback) {
  for (int i = 0; i < count; ++i)
    if (at[i] < valid) items[i] = in[at[i]];
    else ((items[i] = fallback), ...);
}

template <class Out, class T, int count> void store(Layout at, Out out, T (&items)[count], int valid = INT_MAX) {
  for (int i = 0; i < count; ++i)
    if (at[i] < valid) out[at[i]] = items[i];
}

template <class T, class Combine> T fold(const T* items, int count, Combine combine) {
  T total = items[0];
  for (int i = 1; i < count; ++i) total = combine(total, items[i]);
  return total;
}

// A key's bits, which sort as the key does.
template <class K> WAVEPORT_STEP uint64_t radix_of(K key, int first_bit, int end_bit) {
  uint64_t bits = 0;
  const uint64_t top = uint64_t(1) << (8 * sizeof key - 1);
  memcpy(&bits, &key, sizeof key);
  if constexpr (std::is_integral_v<K>) bits ^= std::is_signed_v<K> ? top : 0;
  else bits = bits > top ? ~bits : bits | top;
  return first_bit < end_bit ? bits << (64 - end_bit) >> (64 - end_bit + first_bit) : 0;
}

}  // namespace model

#define WAVEPORT_CUB_DIRECT(Arrangement, layout, ...)                                                   \
  template <__VA_ARGS__ class In, class T, int count, class... Rest>                                    \
  void LoadDirect##Arrangement(int rank, In in, T (&items)[count], Rest... rest) {                      \
    model::load(layout, in, items, rest...);                                                            \
  }                                                                                                     \
  template <__VA_ARGS__ class Out, class T, int count, class... Rest>                                   \
  void StoreDirect##Arrangement(int rank, Out out, T (&items)[count], Rest... rest) {                   \
    model::store(layout, out, items, rest...);                                                          \
  }
WAVEPORT_CUB_DIRECT(Blocked, model::blocked(rank, count))
WAVEPORT_CUB_DIRECT(BlockedVectorized, model::blocked(rank, count))
WAVEPORT_CUB_DIRECT(WarpStriped, model::warp_striped(rank, count))
WAVEPORT_CUB_DIRECT(Striped, model::striped(rank, threads), int threads, )

namespace model {

// An input iterator whose values come from `Source::at`.
template <class T, class Source> struct Iterator {
  using value_type = T;
  using reference = T;
  using pointer = T*;
  using difference_type = ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;
  ptrdiff_t offset = 0;

  T operator[](ptrdiff_t index) const { return static_cast<const Source*>(this)->at(offset + index); }
  T operator*() const { return (*this)[0]; }
  Source& operator+=(ptrdiff_t by) { return offset += by, *static_cast<Source*>(this); }
  Source& operator++() { return *this += 1; }
  Source operator+(ptrdiff_t by) const { return Source(*static_cast<const Source*>(this)) += by; }
  ptrdiff_t operator-(const Iterator& other) const { return offset - other.offset; }
};

}  // namespace model

template <class T, class = ptrdiff_t> struct CountingInputIterator : model::Iterator<T, CountingInputIterator<T>> {
  T first;
  CountingInputIterator(T first) : first(first) {}
  T at(ptrdiff_t index) const { return first + index; }
};

template <class T, class = ptrdiff_t> struct ConstantInputIterator : model::Iterator<T, ConstantInputIterator<T>> {
  T value;
  ConstantInputIterator(T value) : value(value) {}
  T at(ptrdiff_t) const { return value; }
};

template <class T, class Convert, class In, class = ptrdiff_t>
struct TransformInputIterator : model::Iterator<T, TransformInputIterator<T, Convert, In>> {
  In in;
  mutable Convert convert;
  TransformInputIterator(In in, Convert convert) : in(in), convert(convert) {}
  T at(ptrdiff_t index) const { return convert(in[index]); }
};

}  // namespace WAVEPORT_CUB
