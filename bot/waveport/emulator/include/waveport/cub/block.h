// What a block does together. Each uses its TempStorage, so that reuse without a barrier shows as a race.
#pragma once

namespace WAVEPORT_CUB {
namespace model {

template <int threads, class Contents> struct Block {
  static constexpr int warps = (threads + warpSize - 1) / warpSize;
  struct TempStorage : Uninitialized<Contents> {};
  Contents& shared;

  WAVEPORT_STEP Block(TempStorage& storage) : shared(reinterpret_cast<Contents&>(storage)) {}
  Block() : Block(own_storage()) {}

  WAVEPORT_STEP static int rank() { return waveport::thread_rank; }
  WAVEPORT_STEP static int warp() { return waveport::thread_rank / warpSize; }

  static TempStorage& own_storage() {
    static void* const memory = waveport::static_shared(sizeof(TempStorage), alignof(TempStorage), "CUB's own storage", true);
    waveport::claim_shared(memory);
    return *static_cast<TempStorage*>(memory);
  }
};

template <class T, int threads> using PerWarp = T[(threads + warpSize - 1) / warpSize];

}  // namespace model

enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace model {

// Every algorithm but the striped one gives the same items. A transposing one only marks its storage.
template <class T, int threads, int count, int how>
struct Transfer : Block<threads, char[how == BLOCK_LOAD_TRANSPOSE || how == BLOCK_LOAD_WARP_TRANSPOSE ? threads * count * sizeof(T) : 1]> {
  static_assert(how < BLOCK_LOAD_WARP_TRANSPOSE || threads % warpSize == 0,
                "a warp-transposed block must be a whole number of warps");
  using Transfer::Block::Block;

  static Layout layout() {
    return how == BLOCK_LOAD_STRIPED ? striped(waveport::thread_rank, threads) : blocked(waveport::thread_rank, count);
  }

  void transpose() {
    const int rank = waveport::thread_rank;
    if constexpr (how == BLOCK_LOAD_WARP_TRANSPOSE) WARP_SYNC();
    if constexpr (sizeof this->shared > 1) this->shared[rank * count * sizeof(T)] = rank;
    if constexpr (how == BLOCK_LOAD_WARP_TRANSPOSE) WARP_SYNC();
    else if constexpr (how >= BLOCK_LOAD_TRANSPOSE) __syncthreads();
  }
};

}  // namespace model

template <class T, int x, int count, BlockLoadAlgorithm how = BLOCK_LOAD_DIRECT, int y = 1, int z = 1, int = 0>
struct BlockLoad : model::Transfer<T, x * y * z, count, how> {
  using BlockLoad::Transfer::Transfer;
  template <class In, class... Rest> void Load(In in, T (&items)[count], Rest... rest) {
    model::load(this->layout(), in, items, rest...);
    this->transpose();
  }
};

template <class T, int x, int count, BlockStoreAlgorithm how = BLOCK_STORE_DIRECT, int y = 1, int z = 1, int = 0>
struct BlockStore : model::Transfer<T, x * y * z, count, how> {
  using BlockStore::Transfer::Transfer;
  template <class Out> void Store(Out out, T (&items)[count], int valid = INT_MAX) {
    this->transpose();
    model::store(this->layout(), out, items, valid);
  }
};

template <class T, int x, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int y = 1, int z = 1, int = 0>
struct BlockReduce : model::Block<x * y * z, model::PerWarp<T, x * y * z>> {
  using BlockReduce::Block::Block;

  // Right in thread 0 alone.
  template <class Combine> T Reduce(T value, Combine combine, int valid = x * y * z) {
    if (valid > x * y * z) valid = x * y * z;
    value = model::Warp<warpSize>::reduce(value, combine, min(warpSize, valid - this->warp() * warpSize));
    if (!LaneId()) this->shared[this->warp()] = value;
    __syncthreads();
    return this->rank() ? value : model::fold(this->shared, (valid + warpSize - 1) / warpSize, combine);
  }
  template <int count, class Combine> T Reduce(T (&items)[count], Combine combine) {
    return Reduce(model::fold(items, count, combine), combine);
  }
  T Sum(T value, int valid = x * y * z) { return Reduce(value, WAVEPORT_CUB::Sum(), valid); }
  template <int count> T Sum(T (&items)[count]) { return Reduce(items, WAVEPORT_CUB::Sum()); }
};

namespace model {

template <class T, int threads> struct ScanContents {
  PerWarp<T, threads> totals;
  T prefix;
};

}  // namespace model

template <class T, int x, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int y = 1, int z = 1, int = 0>
class BlockScan : public model::Block<x * y * z, model::ScanContents<T, x * y * z>> {
  template <class Combine> using IfCombines = std::enable_if_t<std::is_invocable_v<Combine, T, T>>;

  // `extra` is nothing, where the total goes, or what the first warp calls with the total for a prefix.
  template <class Combine, class... Extra>
  void scan(const T* in, T* out, int count, bool inclusive, const T* initial, Combine combine, Extra&... extra) {
    auto& shared = this->shared;
    const int warp = this->warp();
    const T so_far = model::Warp<warpSize>::scan(model::fold(in, count, combine), combine);
    if (LaneId() == warpSize - 1 || this->rank() == x * y * z - 1) shared.totals[warp] = so_far;
    T before = __shfl_up(so_far, 1);
    bool has_before = LaneId();
    auto prepend = [&](const T& earlier) { before = has_before ? T(combine(earlier, before)) : earlier, has_before = true; };
    __syncthreads();
    if (warp) prepend(model::fold(shared.totals, warp, combine));
    if constexpr ((std::is_invocable_v<Extra&, T> || ...)) {
      if (!warp) {
        const T prefix = (extra(model::fold(shared.totals, this->warps, combine)), ...);
        if (!this->rank()) shared.prefix = prefix;
      }
      __syncthreads();
      prepend(shared.prefix);
    } else {
      ((extra = model::fold(shared.totals, this->warps, combine)), ...);
      if (initial) prepend(*initial);
    }
    for (int i = 0; i < count; ++i, has_before = true) {
      const T after = has_before ? T(combine(before, in[i])) : in[i];
      out[i] = inclusive ? after : before;
      before = after;
    }
  }

 public:
  using BlockScan::Block::Block;

#define WAVEPORT_CUB_SCANS(head, In, Out, in_items, out_items, count)                                            \
  template <head class Combine, class... Extra> void InclusiveScan(In, Out, Combine combine, Extra&... extra) {  \
    scan(in_items, out_items, count, true, nullptr, combine, extra...);                                          \
  }                                                                                                              \
  template <head class Combine, class... Extra>                                                                  \
  IfCombines<Combine> ExclusiveScan(In, Out, Combine combine, Extra&... extra) {                                 \
    scan(in_items, out_items, count, false, nullptr, combine, extra...);                                         \
  }                                                                                                              \
  template <head class Combine, class... Extra>                                                                  \
  IfCombines<Combine> ExclusiveScan(In, Out, T initial, Combine combine, Extra&... extra) {                      \
    scan(in_items, out_items, count, false, &initial, combine, extra...);                                        \
  }                                                                                                              \
  template <head class... Extra> void InclusiveSum(In, Out, Extra&... extra) { InclusiveScan(in, out, Sum(), extra...); } \
  template <head class... Extra> void ExclusiveSum(In, Out, Extra&... extra) { ExclusiveScan(in, out, T{}, Sum(), extra...); }
#define WAVEPORT_CUB_COUNT int count,
  WAVEPORT_CUB_SCANS(, T in, T& out, &in, &out, 1)
  WAVEPORT_CUB_SCANS(WAVEPORT_CUB_COUNT, T (&in)[count], T (&out)[count], in, out, count)
};

template <class T, int x, int count, bool = false, int y = 1, int z = 1, int = 0>
class BlockExchange : public model::Block<x * y * z, T[x * y * z * count]> {
  template <class To, class Out> void move(const T* in, const To& to, Out* out, model::Layout from) {
    for (int i = 0; i < count; ++i) this->shared[to[i]] = in[i];
    __syncthreads();
    for (int i = 0; i < count; ++i) out[i] = this->shared[from[i]];
  }
  static model::Layout Blocked() { return model::blocked(waveport::thread_rank, count); }
  static model::Layout Striped() { return model::striped(waveport::thread_rank, x * y * z); }
  static model::Layout WarpStriped() { return model::warp_striped(waveport::thread_rank, count); }

 public:
  using BlockExchange::Block::Block;

#define WAVEPORT_CUB_EXCHANGE(name, From, Into)                                                           \
  template <class Out> void name(T (&in)[count], Out (&out)[count]) { move(in, From(), out, Into()); }    \
  void name(T (&items)[count]) { name(items, items); }
  WAVEPORT_CUB_EXCHANGE(BlockedToStriped, Blocked, Striped)
  WAVEPORT_CUB_EXCHANGE(StripedToBlocked, Striped, Blocked)
  WAVEPORT_CUB_EXCHANGE(BlockedToWarpStriped, Blocked, WarpStriped)
  WAVEPORT_CUB_EXCHANGE(WarpStripedToBlocked, WarpStriped, Blocked)

#define WAVEPORT_CUB_SCATTER(Into)                                                                         \
  template <class Out, class Rank> void ScatterTo##Into(T (&in)[count], Out (&out)[count], Rank (&ranks)[count]) { \
    move(in, ranks, out, Into());                                                                          \
  }                                                                                                        \
  template <class Rank> void ScatterTo##Into(T (&items)[count], Rank (&ranks)[count]) { ScatterTo##Into(items, items, ranks); }
  WAVEPORT_CUB_SCATTER(Blocked)
  WAVEPORT_CUB_SCATTER(Striped)
};

namespace model {

template <class K, class V> using Larger = std::conditional_t<(sizeof(K) < sizeof(V)), V, K>;

// Thread 0 sorts for all. Its order lies outside shared memory, so that TempStorage is no larger than CUB's.
template <class K, class V, int threads, int count> struct Sorter : Block<threads, Larger<K, V>[threads * count]> {
  using Sorter::Block::Block;
  static inline int order[threads * count];

  template <class Before> WAVEPORT_STEP static void arrange(const K* keys, int valid, Before before) {
    static int merged[threads * count];
    for (int i = 0; i < threads * count; ++i) order[i] = i;
    for (int run = 1; run < valid; run *= 2) {
      for (int start = 0; start < valid; start += 2 * run) {
        const int middle = min(start + run, valid), end = min(middle + run, valid);
        for (int at = start, left = start, right = middle; at < end; ++at)
          merged[at] = order[left == middle || (right < end && before(keys[order[right]], keys[order[left]])) ? right++ : left++];
      }
      for (int i = 0; i < valid; ++i) order[i] = merged[i];
    }
  }
  WAVEPORT_STEP static int source(int place) { return order[place]; }

  template <class Before> void sort(K* keys, V* values, Before before, bool to_striped, int valid = threads * count) {
    const Layout from = blocked(this->rank(), count), to = to_striped ? striped(this->rank(), threads) : from;
    K* all_keys = reinterpret_cast<K*>(this->shared);
    for (int i = 0; i < count; ++i) all_keys[from[i]] = keys[i];
    __syncthreads();
    if (!this->rank()) arrange(all_keys, min(valid, threads * count), before);
    __syncthreads();
    for (int i = 0; i < count; ++i) keys[i] = all_keys[source(to[i])];
    if (!values) return;
    V* all_values = reinterpret_cast<V*>(this->shared);
    __syncthreads();
    for (int i = 0; i < count; ++i) all_values[from[i]] = values[i];
    __syncthreads();
    for (int i = 0; i < count; ++i) values[i] = all_values[source(to[i])];
  }
};

template <class K> struct ByRadix {
  bool descending;
  int first_bit, end_bit;
  WAVEPORT_STEP bool operator()(const K& a, const K& b) const {
    const uint64_t left = radix_of(a, first_bit, end_bit), right = radix_of(b, first_bit, end_bit);
    return descending ? right < left : left < right;
  }
};

}  // namespace model

template <class K, int x, int count, class V = NullType, int = 4, bool = true, BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS,
          hipSharedMemConfig = hipSharedMemBankSizeFourByte, int y = 1, int z = 1, int = 0>
struct BlockRadixSort : model::Sorter<K, V, x * y * z, count> {
  using BlockRadixSort::Sorter::Sorter;

#define WAVEPORT_CUB_RADIX_SORT(name, descending, to_striped)                                     \
  void name(K (&keys)[count], int first_bit = 0, int end_bit = 8 * sizeof(K)) {                   \
    this->sort(keys, nullptr, model::ByRadix<K>{descending, first_bit, end_bit}, to_striped);     \
  }                                                                                               \
  void name(K (&keys)[count], V (&values)[count], int first_bit = 0, int end_bit = 8 * sizeof(K)) { \
    this->sort(keys, values, model::ByRadix<K>{descending, first_bit, end_bit}, to_striped);      \
  }
  WAVEPORT_CUB_RADIX_SORT(Sort, false, false)
  WAVEPORT_CUB_RADIX_SORT(SortDescending, true, false)
  WAVEPORT_CUB_RADIX_SORT(SortBlockedToStriped, false, true)
  WAVEPORT_CUB_RADIX_SORT(SortDescendingBlockedToStriped, true, true)
};

template <class K, int x, int count, class V = NullType, int y = 1, int z = 1>
struct BlockMergeSort : model::Sorter<K, V, x * y * z, count> {
  using BlockMergeSort::Sorter::Sorter;

  template <class Before> void Sort(K (&keys)[count], Before before, int valid = INT_MAX, K = {}) {
    this->sort(keys, nullptr, before, false, valid);
  }
  template <class Before> void Sort(K (&keys)[count], V (&values)[count], Before before, int valid = INT_MAX, K = {}) {
    this->sort(keys, values, before, false, valid);
  }
  template <class... Arguments> void StableSort(Arguments&&... arguments) { Sort(arguments...); }
};

namespace model {

// Gives each item its neighbour. Only `edge`, if there is one, stands beyond the block's first or last.
template <class T, int threads> struct Neighbours : Block<threads, T[2 * threads]> {
  using Neighbours::Block::Block;

  template <int count, class Visit, class... Edge> void each(T (&items)[count], int side, Visit visit, Edge... edge) {
    T row[count + 2];
    for (int i = 0; i < count; ++i) row[i + 1] = items[i];
    T* ends = this->shared + (side < 0 ? 0 : threads);
    T& beyond = row[side < 0 ? 0 : count + 1];
    const int other = this->rank() + side;
    const bool is_inside = other >= 0 && other < threads;
    ends[this->rank()] = items[side < 0 ? count - 1 : 0];
    __syncthreads();
    if (is_inside) beyond = ends[other];
    else ((beyond = edge), ...);
    for (int i = 0; i < count; ++i) {
      T* neighbour = &row[i + 1 + side];
      visit(i, row[i + 1], neighbour != &beyond || is_inside || sizeof...(edge) ? neighbour : nullptr);
    }
  }
};

}  // namespace model

template <class T, int x, int y = 1, int z = 1, int = 0> class BlockDiscontinuity : public model::Neighbours<T, x * y * z> {
  template <class Differ> static bool differ(Differ test, const T& a, const T& b, int index_of_b) {
    if constexpr (std::is_invocable_v<Differ, T, T, int>) return test(a, b, index_of_b);
    else return test(a, b);
  }

 public:
  using BlockDiscontinuity::Neighbours::Neighbours;

  template <int count, class Flag, class Differ, class... Edge>
  void FlagHeads(Flag (&flags)[count], T (&items)[count], Differ test, Edge... edge) {
    const int first = this->rank() * count;
    this->each(items, -1, [&](int i, T own, T* left) { flags[i] = !left || differ(test, *left, own, first + i); }, edge...);
  }
  template <int count, class Flag, class Differ, class... Edge>
  void FlagTails(Flag (&flags)[count], T (&items)[count], Differ test, Edge... edge) {
    const int first = this->rank() * count;
    this->each(items, 1, [&](int i, T own, T* right) { flags[i] = !right || differ(test, own, *right, first + i + 1); }, edge...);
  }
  template <int count, class Flag, class Differ>
  void FlagHeadsAndTails(Flag (&heads)[count], Flag (&tails)[count], T (&items)[count], Differ test) {
    FlagHeads(heads, items, test);
    FlagTails(tails, items, test);
  }
};

template <class T, int x, int y = 1, int z = 1, int = 0> struct BlockAdjacentDifference : model::Neighbours<T, x * y * z> {
  using BlockAdjacentDifference::Neighbours::Neighbours;

#define WAVEPORT_CUB_SUBTRACT(name, side)                                                                   \
  template <int count, class Out, class Subtract, class... Edge>                                            \
  void name(T (&items)[count], Out (&out)[count], Subtract subtract, Edge... edge) {                        \
    this->each(items, side, [&](int i, T own, T* other) { out[i] = other ? subtract(own, *other) : own; }, edge...); \
  }
  WAVEPORT_CUB_SUBTRACT(SubtractLeft, -1)
  WAVEPORT_CUB_SUBTRACT(SubtractRight, 1)
};

// The block's values as segments, one for each lane of a warp.
template <class T, int threads, int = 0> struct BlockRakingLayout {
  enum {
    SHARED_ELEMENTS = threads,
    MAX_RAKING_THREADS = threads < warpSize ? threads : warpSize,
    SEGMENT_LENGTH = (threads + MAX_RAKING_THREADS - 1) / MAX_RAKING_THREADS,
    RAKING_THREADS = (threads + SEGMENT_LENGTH - 1) / SEGMENT_LENGTH,
    USE_SEGMENT_PADDING = SEGMENT_LENGTH % 2 == 0 && SEGMENT_LENGTH > 2,
    GRID_ELEMENTS = RAKING_THREADS * (SEGMENT_LENGTH + USE_SEGMENT_PADDING),
    UNGUARDED = threads % RAKING_THREADS == 0,
  };
  struct alignas(16) TempStorage : Uninitialized<T[GRID_ELEMENTS]> {};

  static T* PlacementPtr(TempStorage& storage, unsigned rank) {
    return storage.Alias() + rank + USE_SEGMENT_PADDING * (rank / SEGMENT_LENGTH);
  }
  static T* RakingPtr(TempStorage& storage, unsigned rank) {
    return storage.Alias() + rank * (SEGMENT_LENGTH + USE_SEGMENT_PADDING);
  }
};

}  // namespace WAVEPORT_CUB
