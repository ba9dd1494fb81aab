// The device-wide calls, made by the host in order. Each is first asked how much storage it needs.
#pragma once

#define WAVEPORT_CUB_CALL(name, ...) \
  static hipError_t name(void* storage, size_t& bytes, __VA_ARGS__, hipStream_t = nullptr, bool = false)
#define WAVEPORT_CUB_RUN(...)                     \
  {                                               \
    if (!storage) return bytes = 256, hipSuccess; \
    if (bytes < 256) return hipErrorInvalidValue; \
    __VA_ARGS__;                                  \
    return hipSuccess;                            \
  }

namespace WAVEPORT_CUB {
namespace model {

template <class In> using Item = typename std::iterator_traits<In>::value_type;
// An output iterator that discards has no type of its own.
template <class Out, class In> using Result = std::conditional_t<std::is_pointer_v<Out>, Item<Out>, Item<In>>;

template <class In, class Combine, class T> auto reduce(In in, long long first, long long end, Combine combine, T initial) {
  std::decay_t<decltype(combine(initial, in[0]))> total = initial;
  for (; first < end; ++first) total = combine(total, in[first]);
  return total;
}

template <class Choose, class In> auto find(In in, long long first, long long end, Item<In> otherwise) {
  KeyValuePair<int, Item<In>> best(first < end ? 0 : 1, first < end ? Item<In>(in[first]) : otherwise);
  for (long long i = first + 1; i < end; ++i) best = Choose()(best, decltype(best)(i - first, in[i]));
  return best;
}

template <class In, class Out, class Combine> void scan(In in, Out out, Combine combine, long long count) {
  if (count <= 0) return;
  std::decay_t<decltype(combine(in[0], in[0]))> total = in[0];
  out[0] = total;
  for (long long i = 1; i < count; ++i) out[i] = total = combine(total, in[i]);
}

template <class In, class Out, class Combine, class T> void scan(In in, Out out, Combine combine, T initial, long long count) {
  std::decay_t<decltype(combine(initial, in[0]))> total = initial;
  for (long long i = 0; i < count; ++i) out[i] = std::exchange(total, combine(total, in[i]));
}

template <class Before, class KeysIn, class KeysOut, class ValuesIn, class ValuesOut>
void sort(Before before, long long first, long long end, KeysIn keys, KeysOut sorted_keys, ValuesIn values, ValuesOut sorted_values) {
  constexpr bool has_values = !std::is_null_pointer_v<ValuesIn>;
  auto value = [&](long long i) { if constexpr (has_values) return Item<ValuesIn>(values[i]); else return 0; };
  std::vector<std::pair<Item<KeysIn>, decltype(value(0))>> pairs;
  for (long long i = first; i < end; ++i) pairs.emplace_back(keys[i], value(i));
  std::stable_sort(pairs.begin(), pairs.end(), [&](auto& a, auto& b) { return before(a.first, b.first); });
  for (auto& [key, its_value] : pairs) {
    if constexpr (has_values) sorted_values[first] = its_value;
    sorted_keys[first++] = key;
  }
}

// With `all`, the others follow from the end backwards.
template <class In, class Out, class Keep> long long select(In in, Out out, long long count, Keep keep, bool all = false) {
  long long kept = 0;
  for (long long i = 0; i < count; ++i)
    if (keep(i)) out[kept++] = in[i];
    else if (all) out[count - 1 - (i - kept)] = in[i];
  return kept;
}

template <class Keys, class Unique, class Values, class Totals, class Combine>
long long reduce_runs(Keys keys, Unique unique, Values values, Totals totals, Combine combine, long long count) {
  long long runs = 0;
  for (long long first = 0, end; first < count; first = end, ++runs) {
    for (end = first + 1; end < count && keys[end] == keys[first];) ++end;
    unique[runs] = keys[first];
    totals[runs] = reduce(values, first + 1, end, combine, Item<Values>(values[first]));
  }
  return runs;
}

}  // namespace model

#define WAVEPORT_CUB_REDUCTIONS(X)                                                                  \
  X(Sum, model::reduce(in, first, end, WAVEPORT_CUB::Sum(), model::Result<Out, In>{}))              \
  X(Min, model::reduce(in, first, end, WAVEPORT_CUB::Min(), Traits<model::Item<In>>::Max()))        \
  X(Max, model::reduce(in, first, end, WAVEPORT_CUB::Max(), Traits<model::Item<In>>::Lowest()))     \
  X(ArgMin, model::find<WAVEPORT_CUB::ArgMin>(in, first, end, Traits<model::Item<In>>::Max()))      \
  X(ArgMax, model::find<WAVEPORT_CUB::ArgMax>(in, first, end, Traits<model::Item<In>>::Lowest()))

struct DeviceReduce {
#define WAVEPORT_CUB_WHOLE(name, ...)                                              \
  template <class In, class Out> WAVEPORT_CUB_CALL(name, In in, Out out, long long end) \
  WAVEPORT_CUB_RUN(const long long first = 0; *out = __VA_ARGS__)
  WAVEPORT_CUB_REDUCTIONS(WAVEPORT_CUB_WHOLE)

  template <class In, class Out, class Combine, class T>
  WAVEPORT_CUB_CALL(Reduce, In in, Out out, long long count, Combine combine, T initial)
  WAVEPORT_CUB_RUN(*out = model::reduce(in, 0, count, combine, initial))

  template <class Keys, class Unique, class Values, class Totals, class Runs, class Combine>
  WAVEPORT_CUB_CALL(ReduceByKey, Keys keys, Unique unique, Values values, Totals totals, Runs runs, Combine combine, long long count)
  WAVEPORT_CUB_RUN(*runs = model::reduce_runs(keys, unique, values, totals, combine, count))
};

#define WAVEPORT_CUB_SEGMENTS(...)                         \
  for (int segment = 0; segment < segments; ++segment) {   \
    const long long first = firsts[segment], end = ends[segment]; \
    __VA_ARGS__;                                           \
  }

struct DeviceSegmentedReduce {
#define WAVEPORT_CUB_SEGMENTED(name, ...)                                            \
  template <class In, class Out, class Firsts, class Ends>                           \
  WAVEPORT_CUB_CALL(name, In in, Out out, int segments, Firsts firsts, Ends ends)    \
  WAVEPORT_CUB_RUN(WAVEPORT_CUB_SEGMENTS(out[segment] = __VA_ARGS__))
  WAVEPORT_CUB_REDUCTIONS(WAVEPORT_CUB_SEGMENTED)

  template <class In, class Out, class Firsts, class Ends, class Combine, class T>
  WAVEPORT_CUB_CALL(Reduce, In in, Out out, int segments, Firsts firsts, Ends ends, Combine combine, T initial)
  WAVEPORT_CUB_RUN(WAVEPORT_CUB_SEGMENTS(out[segment] = model::reduce(in, first, end, combine, initial)))
};

struct DeviceScan {
  template <class In, class Out> WAVEPORT_CUB_CALL(InclusiveSum, In in, Out out, long long count)
  WAVEPORT_CUB_RUN(model::scan(in, out, Sum(), count))
  template <class In, class Out> WAVEPORT_CUB_CALL(ExclusiveSum, In in, Out out, long long count)
  WAVEPORT_CUB_RUN(model::scan(in, out, Sum(), model::Item<In>{}, count))
  template <class Data> WAVEPORT_CUB_CALL(InclusiveSum, Data data, long long count)
  WAVEPORT_CUB_RUN(InclusiveSum(storage, bytes, data, data, count))
  template <class Data> WAVEPORT_CUB_CALL(ExclusiveSum, Data data, long long count)
  WAVEPORT_CUB_RUN(ExclusiveSum(storage, bytes, data, data, count))
  template <class In, class Out, class Combine> WAVEPORT_CUB_CALL(InclusiveScan, In in, Out out, Combine combine, long long count)
  WAVEPORT_CUB_RUN(model::scan(in, out, combine, count))
  template <class In, class Out, class Combine, class T>
  WAVEPORT_CUB_CALL(ExclusiveScan, In in, Out out, Combine combine, T initial, long long count)
  WAVEPORT_CUB_RUN(model::scan(in, out, combine, initial, count))
};

// Each sort has four forms: keys or pairs, between arrays or within double buffers.
#define WAVEPORT_CUB_SORTS(Keys, Pairs, descending, Head, Extent, Bits, each)                                       \
  template <class K Head> WAVEPORT_CUB_CALL(Keys, const K* keys, K* sorted, Extent Bits)                            \
  WAVEPORT_CUB_RUN(each(model::sort(WAVEPORT_CUB_BY_RADIX(descending), first, end, keys, sorted, nullptr, nullptr))) \
  template <class K, class V Head>                                                                                  \
  WAVEPORT_CUB_CALL(Pairs, const K* keys, K* sorted, const V* values, V* sorted_values, Extent Bits)                \
  WAVEPORT_CUB_RUN(each(model::sort(WAVEPORT_CUB_BY_RADIX(descending), first, end, keys, sorted, values, sorted_values))) \
  template <class K Head> WAVEPORT_CUB_CALL(Keys, DoubleBuffer<K>& keys, Extent Bits)                               \
  WAVEPORT_CUB_RUN(each(model::sort(WAVEPORT_CUB_BY_RADIX(descending), first, end, keys.Current(), keys.Alternate(), \
                                    nullptr, nullptr)); keys.selector ^= 1)                                         \
  template <class K, class V Head> WAVEPORT_CUB_CALL(Pairs, DoubleBuffer<K>& keys, DoubleBuffer<V>& values, Extent Bits) \
  WAVEPORT_CUB_RUN(each(model::sort(WAVEPORT_CUB_BY_RADIX(descending), first, end, keys.Current(), keys.Alternate(), \
                                    values.Current(), values.Alternate())); keys.selector ^= 1; values.selector ^= 1)
#define WAVEPORT_CUB_BY_RADIX(descending) model::ByRadix<K>{descending, first_bit, end_bit < 0 ? int(8 * sizeof(K)) : end_bit}
#define WAVEPORT_CUB_BITS , int first_bit = 0, int end_bit = -1
#define WAVEPORT_CUB_ONCE(...) const long long first = 0; __VA_ARGS__
#define WAVEPORT_CUB_OFFSETS , class Firsts, class Ends
#define WAVEPORT_CUB_EXTENTS long long, int segments, Firsts firsts, Ends ends

struct DeviceRadixSort {
  WAVEPORT_CUB_SORTS(SortKeys, SortPairs, false, , long long end, WAVEPORT_CUB_BITS, WAVEPORT_CUB_ONCE)
  WAVEPORT_CUB_SORTS(SortKeysDescending, SortPairsDescending, true, , long long end, WAVEPORT_CUB_BITS, WAVEPORT_CUB_ONCE)
};

struct DeviceSegmentedRadixSort {
  WAVEPORT_CUB_SORTS(SortKeys, SortPairs, false, WAVEPORT_CUB_OFFSETS, WAVEPORT_CUB_EXTENTS, WAVEPORT_CUB_BITS, WAVEPORT_CUB_SEGMENTS)
  WAVEPORT_CUB_SORTS(SortKeysDescending, SortPairsDescending, true, WAVEPORT_CUB_OFFSETS, WAVEPORT_CUB_EXTENTS, WAVEPORT_CUB_BITS,
                     WAVEPORT_CUB_SEGMENTS)
};

struct DeviceSegmentedSort {
  static constexpr int first_bit = 0, end_bit = -1;
  WAVEPORT_CUB_SORTS(SortKeys, SortPairs, false, WAVEPORT_CUB_OFFSETS, WAVEPORT_CUB_EXTENTS, , WAVEPORT_CUB_SEGMENTS)
  WAVEPORT_CUB_SORTS(StableSortKeys, StableSortPairs, false, WAVEPORT_CUB_OFFSETS, WAVEPORT_CUB_EXTENTS, , WAVEPORT_CUB_SEGMENTS)
  WAVEPORT_CUB_SORTS(SortKeysDescending, SortPairsDescending, true, WAVEPORT_CUB_OFFSETS, WAVEPORT_CUB_EXTENTS, , WAVEPORT_CUB_SEGMENTS)
  WAVEPORT_CUB_SORTS(StableSortKeysDescending, StableSortPairsDescending, true, WAVEPORT_CUB_OFFSETS, WAVEPORT_CUB_EXTENTS, ,
                     WAVEPORT_CUB_SEGMENTS)
};

struct DeviceMergeSort {
#define WAVEPORT_CUB_MERGE_SORTS(Keys, Pairs)                                                       \
  template <class K, class Before> WAVEPORT_CUB_CALL(Keys, K keys, long long count, Before before)  \
  WAVEPORT_CUB_RUN(model::sort(before, 0, count, keys, keys, nullptr, nullptr))                     \
  template <class K, class V, class Before> WAVEPORT_CUB_CALL(Pairs, K keys, V values, long long count, Before before) \
  WAVEPORT_CUB_RUN(model::sort(before, 0, count, keys, keys, values, values))
  WAVEPORT_CUB_MERGE_SORTS(SortKeys, SortPairs)
  WAVEPORT_CUB_MERGE_SORTS(StableSortKeys, StableSortPairs)
};

namespace model {

template <bool all> struct Selection {
  template <class In, class Flags, class Out, class Count>
  WAVEPORT_CUB_CALL(Flagged, In in, Flags flags, Out out, Count kept, long long count)
  WAVEPORT_CUB_RUN(*kept = select(in, out, count, [&](long long i) { return bool(flags[i]); }, all))
  template <class In, class Out, class Count, class Keep> WAVEPORT_CUB_CALL(If, In in, Out out, Count kept, long long count, Keep keep)
  WAVEPORT_CUB_RUN(*kept = select(in, out, count, [&](long long i) { return keep(in[i]); }, all))
};

}  // namespace model

struct DevicePartition : model::Selection<true> {};

struct DeviceSelect : model::Selection<false> {
  template <class In, class Out, class Count> WAVEPORT_CUB_CALL(Unique, In in, Out out, Count kept, long long count)
  WAVEPORT_CUB_RUN(*kept = model::select(in, out, count, [&](long long i) { return !i || !(in[i] == in[i - 1]); }))
};

struct DeviceRunLengthEncode {
  template <class In, class Unique, class Lengths, class Runs>
  WAVEPORT_CUB_CALL(Encode, In in, Unique unique, Lengths lengths, Runs runs, long long count)
  WAVEPORT_CUB_RUN(*runs = model::reduce_runs(in, unique, ConstantInputIterator<int>(1), lengths, Sum(), count))
};

struct DeviceHistogram {
  template <class In, class Count, class Level>
  WAVEPORT_CUB_CALL(HistogramEven, In in, Count* bins, int levels, Level low, Level high, long long count)
  WAVEPORT_CUB_RUN(std::fill_n(bins, levels - 1, 0); for (long long i = 0; i < count; ++i) if (in[i] >= low && in[i] < high)
                       ++bins[int((double(in[i]) - low) * (levels - 1) / (double(high) - low))])
  template <class In, class Count, class Level>
  WAVEPORT_CUB_CALL(HistogramRange, In in, Count* bins, int levels, const Level* edges, long long count)
  WAVEPORT_CUB_RUN(std::fill_n(bins, levels - 1, 0); for (long long i = 0; i < count; ++i)
                       if (const int bin = std::upper_bound(edges, edges + levels, in[i]) - edges; bin && bin < levels) ++bins[bin - 1])
};

struct CachingDeviceAllocator {
  template <class... Any> CachingDeviceAllocator(Any...) {}
  hipError_t DeviceAllocate(void** memory, size_t bytes, hipStream_t = nullptr) { return hipMalloc(memory, bytes); }
  hipError_t DeviceFree(void* memory) { return hipFree(memory); }
};

}  // namespace WAVEPORT_CUB
