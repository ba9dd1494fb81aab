// Shuffles, votes, matches, reductions and barriers.
#pragma once
#include <waveport/machine.h>

constexpr int warpSize = WAVEPORT_EMULATOR;

namespace waveport {

#ifdef WAVEPORT_AMD
using Ballot = unsigned long long;  // also where a wave has 32 lanes
#else
using Ballot = unsigned;
#endif

template <class T> WAVEPORT_STEP Lanes gather(Mask mask, T value, T (&by_lane)[64]) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  uint64_t bits = 0, all_bits[64];
  memcpy(&bits, &value, sizeof value);
  const Lanes present = meet_gather(mask, bits, all_bits);
  for (int each = 0; each < warpSize; ++each) memcpy(&by_lane[each], &all_bits[each], sizeof value);
  return present;
}

// `within` narrows the lanes that count, as a tile does.
template <class T> WAVEPORT_STEP Vote match(Mask mask, T value, Lanes within = ~Lanes(0)) {
  T by_lane[64];
  Vote vote{gather(mask, value, by_lane) & within, 0};
  for (int each = 0; each < warpSize; ++each)
    if (!memcmp(&by_lane[each], &value, sizeof value)) vote.ayes |= vote.present & Lanes(1) << each;
  return vote;
}

template <class T, class Combine> WAVEPORT_STEP T reduce(Mask mask, T value, Combine combine) {
  T by_lane[64];
  Lanes rest = gather(mask, value, by_lane);
  if (rest) value = by_lane[__builtin_ctzll(rest)];
  while (rest &= rest - 1) value = combine(value, by_lane[__builtin_ctzll(rest)]);
  return value;
}

WAVEPORT_BUILTIN Ballot unanimous(Vote vote, int* agreed) {
  *agreed = vote.ayes == vote.present;
  return *agreed ? vote.present : 0;
}

}  // namespace waveport

#define WAVEPORT_MASK(mask) {waveport::Lanes(mask), sizeof(mask)}

#define WAVEPORT_SHUFFLE(name, kind)                                                            \
  template <class T> WAVEPORT_STEP T name(T value, int operand, int width = warpSize) {         \
    waveport::meet_shuffle({}, &value, sizeof value, waveport::Shuffle::kind, operand, width);  \
    return value;                                                                               \
  }                                                                                             \
  template <class M, class T>                                                                   \
  WAVEPORT_STEP T name##_sync(M mask, T value, int operand, int width = warpSize) {             \
    waveport::meet_shuffle(WAVEPORT_MASK(mask), &value, sizeof value, waveport::Shuffle::kind,  \
                           operand, width);                                                     \
    return value;                                                                               \
  }
WAVEPORT_SHUFFLE(__shfl, index)
WAVEPORT_SHUFFLE(__shfl_up, up)
WAVEPORT_SHUFFLE(__shfl_down, down)
WAVEPORT_SHUFFLE(__shfl_xor, butterfly)

#define WAVEPORT_VOTE(Result, name, outcome)                                    \
  WAVEPORT_BUILTIN Result name(int aye) {                                       \
    const waveport::Vote vote = waveport::meet_vote({}, aye);                   \
    return outcome;                                                             \
  }                                                                             \
  template <class M> WAVEPORT_STEP Result name##_sync(M mask, int aye) {        \
    const waveport::Vote vote = waveport::meet_vote(WAVEPORT_MASK(mask), aye);  \
    return outcome;                                                             \
  }
WAVEPORT_VOTE(waveport::Ballot, __ballot, vote.ayes)
WAVEPORT_VOTE(int, __any, vote.ayes != 0)
WAVEPORT_VOTE(int, __all, vote.ayes == vote.present)
WAVEPORT_VOTE(int, __uni, !vote.ayes || vote.ayes == vote.present)

WAVEPORT_BUILTIN unsigned long long __ballot64(int aye) { return __ballot(aye); }
WAVEPORT_BUILTIN waveport::Ballot __activemask() { return waveport::meet_vote({}, true).present; }

template <class T> waveport::Ballot __match_any(T value) { return waveport::match({}, value).ayes; }
template <class M, class T> waveport::Ballot __match_any_sync(M mask, T value) {
  return waveport::match(WAVEPORT_MASK(mask), value).ayes;
}
template <class T> waveport::Ballot __match_all(T value, int* agreed) {
  return waveport::unanimous(waveport::match({}, value), agreed);
}
template <class M, class T> waveport::Ballot __match_all_sync(M mask, T value, int* agreed) {
  return waveport::unanimous(waveport::match(WAVEPORT_MASK(mask), value), agreed);
}

#define WAVEPORT_REDUCE(name, result)                                                       \
  template <class M, class T> auto __reduce_##name##_sync(M mask, T value) {                \
    return waveport::reduce(WAVEPORT_MASK(mask), +value, [](auto a, auto b) { return result; }); \
  }
WAVEPORT_REDUCE(add, a + b)
WAVEPORT_REDUCE(min, b < a ? b : a)
WAVEPORT_REDUCE(max, a < b ? b : a)
WAVEPORT_REDUCE(and, a & b)
WAVEPORT_REDUCE(or, a | b)
WAVEPORT_REDUCE(xor, a ^ b)

WAVEPORT_BUILTIN void __syncwarp() { waveport::meet_fence({~0u, sizeof(unsigned)}); }
template <class M> WAVEPORT_STEP void __syncwarp(M mask) {
  waveport::meet_fence(WAVEPORT_MASK(mask));
}

WAVEPORT_BUILTIN void __syncthreads() { waveport::meet_block(false); }
WAVEPORT_BUILTIN int __syncthreads_count(int aye) { return waveport::meet_block(aye).ayes; }
WAVEPORT_BUILTIN int __syncthreads_or(int aye) { return waveport::meet_block(aye).ayes != 0; }
WAVEPORT_BUILTIN int __syncthreads_and(int aye) { return !waveport::meet_block(!aye).ayes; }

// Memory is coherent here, but code that fences expects its wave to have come as far.
WAVEPORT_BUILTIN void __threadfence() { waveport::meet_memory_fence(); }
WAVEPORT_BUILTIN void __threadfence_block() { waveport::meet_memory_fence(waveport::Scope::block); }
WAVEPORT_BUILTIN void __threadfence_system() { __threadfence(); }

WAVEPORT_BUILTIN unsigned __lane_id() { return waveport::lane; }
WAVEPORT_BUILTIN waveport::Ballot __lanemask_eq() { return waveport::Ballot(1) << waveport::lane; }
WAVEPORT_BUILTIN waveport::Ballot __lanemask_lt() { return __lanemask_eq() - 1; }
WAVEPORT_BUILTIN waveport::Ballot __lanemask_gt() { return ~(__lanemask_lt() | __lanemask_eq()); }

WAVEPORT_BUILTIN void __nanosleep(unsigned) {}
WAVEPORT_BUILTIN long long clock64() { return waveport::ticks(); }
WAVEPORT_BUILTIN long long wall_clock64() { return waveport::ticks(); }
template <class = void> [[noreturn]] void __trap() { waveport::trap(); }
