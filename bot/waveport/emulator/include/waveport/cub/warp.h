// What a warp does together. Unless it is told, a warp is as wide as the wave, as in hipCUB.
#pragma once

namespace WAVEPORT_CUB {
namespace model {

template <int width> struct Warp {
  static_assert(width <= warpSize, "a logical warp cannot be wider than the hardware's");
  static constexpr int span = PowerOfTwo<width>::VALUE ? width : warpSize;
  struct TempStorage {};

  WAVEPORT_STEP static int rank() { return waveport::lane % span; }

  // Right in the first lane, and in each other for the lanes from it to `end`.
  template <class T, class Combine> WAVEPORT_STEP static T reduce(T value, Combine combine, int end) {
    for (int by = 1; by < width; by *= 2) {
      const T later = __shfl_down(value, by, span);
      if (rank() + by < end) value = combine(value, later);
    }
    return value;
  }

  template <class T, class Combine> WAVEPORT_STEP static T scan(T value, Combine combine) {
    for (int by = 1; by < width; by *= 2) {
      const T earlier = __shfl_up(value, by, span);
      if (rank() >= by) value = combine(earlier, value);
    }
    return value;
  }
};

}  // namespace model

template <class T, int width = warpSize, int = 0> class WarpReduce : public model::Warp<width> {
  using Warp = model::Warp<width>;

  template <class Combine> T to_next_tail(T value, bool is_tail, Combine combine) {
    const waveport::Lanes tails = waveport::Lanes(__ballot(is_tail || Warp::rank() == width - 1)) >> LaneId();
    return Warp::reduce(value, combine, Warp::rank() + __ffsll(tails));
  }

 public:
  WarpReduce(typename Warp::TempStorage&) {}

  template <class Combine> T Reduce(T value, Combine combine, int valid = width) { return Warp::reduce(value, combine, valid); }
  T Sum(T value, int valid = width) { return Reduce(value, WAVEPORT_CUB::Sum(), valid); }

  template <class Flag, class Combine> T TailSegmentedReduce(T value, Flag tail, Combine combine) {
    return to_next_tail(value, tail, combine);
  }
  template <class Flag, class Combine> T HeadSegmentedReduce(T value, Flag head, Combine combine) {
    return to_next_tail(value, __shfl_down(int(head), 1, Warp::span), combine);
  }
  template <class Flag> T TailSegmentedSum(T value, Flag tail) { return TailSegmentedReduce(value, tail, WAVEPORT_CUB::Sum()); }
  template <class Flag> T HeadSegmentedSum(T value, Flag head) { return HeadSegmentedReduce(value, head, WAVEPORT_CUB::Sum()); }
};

template <class T, int width = warpSize, int = 0> class WarpScan : public model::Warp<width> {
  using Warp = model::Warp<width>;
  template <class Combine> using IfCombines = std::enable_if_t<std::is_invocable_v<Combine, T, T>>;

 public:
  WarpScan(typename Warp::TempStorage&) {}

  T Broadcast(T value, unsigned lane) { return __shfl(value, lane, Warp::span); }

  template <class Combine> void Scan(T value, T& inclusive, T& exclusive, Combine combine) {
    inclusive = Warp::scan(value, combine);
    exclusive = __shfl_up(inclusive, 1, Warp::span);
  }
  template <class Combine> void Scan(T value, T& inclusive, T& exclusive, T initial, Combine combine) {
    inclusive = combine(initial, Warp::scan(value, combine));
    exclusive = __shfl_up(inclusive, 1, Warp::span);
    if (!Warp::rank()) exclusive = initial;
  }

  // `total` is none or one.
  template <class Combine, class... Total> void InclusiveScan(T value, T& out, Combine combine, Total&... total) {
    out = Warp::scan(value, combine);
    ((total = Broadcast(out, width - 1)), ...);
  }
  template <class Combine, class... Total>
  IfCombines<Combine> ExclusiveScan(T value, T& out, Combine combine, Total&... total) {
    InclusiveScan(value, value, combine, total...);
    out = __shfl_up(value, 1, Warp::span);
  }
  template <class Combine, class... Total>
  IfCombines<Combine> ExclusiveScan(T value, T& out, T initial, Combine combine, Total&... total) {
    ExclusiveScan(value, value, combine, total...);
    out = Warp::rank() ? T(combine(initial, value)) : initial;
  }
  template <class... Total> void InclusiveSum(T value, T& out, Total&... total) { InclusiveScan(value, out, Sum(), total...); }
  template <class... Total> void ExclusiveSum(T value, T& out, Total&... total) { ExclusiveScan(value, out, T{}, Sum(), total...); }
};

enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };
enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };

#define WAVEPORT_CUB_WARP_TRANSFER(Name, KIND, transfer)                                                       \
  template <class T, int count, Warp##Name##Algorithm how = WARP_##KIND##_DIRECT, int width = warpSize, int = 0> \
  struct Warp##Name : model::Warp<width> {                                                                     \
    Warp##Name() {}                                                                                            \
    Warp##Name(typename model::Warp<width>::TempStorage&) {}                                                   \
    template <class Memory, class... Rest> void Name(Memory memory, T (&items)[count], Rest... rest) {         \
      const int rank = model::Warp<width>::rank();                                                             \
      const auto at = how == WARP_##KIND##_STRIPED ? model::striped(rank, width) : model::blocked(rank, count); \
      model::transfer(at, memory, items, rest...);                                                             \
    }                                                                                                          \
  };
WAVEPORT_CUB_WARP_TRANSFER(Load, LOAD, load)
WAVEPORT_CUB_WARP_TRANSFER(Store, STORE, store)

}  // namespace WAVEPORT_CUB
