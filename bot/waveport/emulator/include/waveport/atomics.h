// Atomics. Lanes take their turns in order, and nothing else runs meanwhile.
#pragma once
#include <waveport/machine.h>

namespace waveport {

template <class T> struct Operand {
  using type = std::remove_cv_t<T>;
};

template <class T> WAVEPORT_STEP T exchange(T* address, T value, bool locks) {
  const T old = *address;
  *address = value;
  note_atomic(address, memcmp(&old, &value, sizeof old), locks);
  return old;
}

}  // namespace waveport

#define WAVEPORT_OPERAND typename waveport::Operand<T>::type

#define WAVEPORT_ATOMIC_AS(name, locks, result)                                         \
  template <class T> WAVEPORT_STEP WAVEPORT_OPERAND name(T* address, WAVEPORT_OPERAND value) { \
    waveport::meet_atomic(address);                                                     \
    auto& old = *(WAVEPORT_OPERAND*)address;                                            \
    return waveport::exchange<WAVEPORT_OPERAND>(&old, result, locks);                   \
  }
#define WAVEPORT_ATOMIC(name, locks, result)       \
  WAVEPORT_ATOMIC_AS(name, locks, result)          \
  WAVEPORT_ATOMIC_AS(name##_block, locks, result)  \
  WAVEPORT_ATOMIC_AS(name##_system, locks, result)
WAVEPORT_ATOMIC(atomicAdd, false, old + value)
WAVEPORT_ATOMIC(atomicSub, false, old - value)
WAVEPORT_ATOMIC(atomicMin, false, value < old ? value : old)
WAVEPORT_ATOMIC(atomicMax, false, old < value ? value : old)
WAVEPORT_ATOMIC(atomicAnd, false, old & value)
WAVEPORT_ATOMIC(atomicOr, false, old | value)
WAVEPORT_ATOMIC(atomicXor, false, old ^ value)
WAVEPORT_ATOMIC(atomicInc, false, old >= value ? 0 : old + 1)
WAVEPORT_ATOMIC(atomicDec, false, old == 0 || old > value ? value : old - 1)
WAVEPORT_ATOMIC(atomicExch, true, value)
WAVEPORT_ATOMIC_AS(unsafeAtomicAdd, false, old + value)
WAVEPORT_ATOMIC_AS(unsafeAtomicMin, false, value < old ? value : old)
WAVEPORT_ATOMIC_AS(unsafeAtomicMax, false, old < value ? value : old)
WAVEPORT_ATOMIC_AS(safeAtomicAdd, false, old + value)
WAVEPORT_ATOMIC_AS(atomicAddNoRet, false, old + value)

#define WAVEPORT_COMPARE_AND_SWAP(name)                                                         \
  template <class T>                                                                            \
  WAVEPORT_STEP WAVEPORT_OPERAND name(T* address, WAVEPORT_OPERAND expected, WAVEPORT_OPERAND value) { \
    waveport::meet_atomic(address);                                                             \
    auto& old = *(WAVEPORT_OPERAND*)address;                                                    \
    return waveport::exchange(&old, memcmp(&old, &expected, sizeof old) ? old : value, true);   \
  }
WAVEPORT_COMPARE_AND_SWAP(atomicCAS)
WAVEPORT_COMPARE_AND_SWAP(atomicCAS_block)
WAVEPORT_COMPARE_AND_SWAP(atomicCAS_system)

// Clang's scoped atomics. Order and scope make no difference here.
#define __hip_atomic_load(address, order, scope) waveport::atomic_load(address)
#define __hip_atomic_store(address, value, order, scope) ((void)atomicExch(address, value))
#define __hip_atomic_exchange(address, value, order, scope) atomicExch(address, value)
#define __hip_atomic_fetch_add(address, value, order, scope) atomicAdd(address, value)
#define __hip_atomic_fetch_min(address, value, order, scope) atomicMin(address, value)
#define __hip_atomic_fetch_max(address, value, order, scope) atomicMax(address, value)
#define __hip_atomic_fetch_and(address, value, order, scope) atomicAnd(address, value)
#define __hip_atomic_fetch_or(address, value, order, scope) atomicOr(address, value)
#define __hip_atomic_compare_exchange_strong(address, seen, value, ...) \
  waveport::compare_exchange(address, seen, value)
#define __hip_atomic_compare_exchange_weak __hip_atomic_compare_exchange_strong

namespace waveport {

template <class T> WAVEPORT_STEP WAVEPORT_OPERAND atomic_load(T* address) {
  meet_atomic(address);
  note_atomic(address, false, false);
  return *address;
}

template <class T> bool compare_exchange(T* address, WAVEPORT_OPERAND* seen, WAVEPORT_OPERAND value) {
  const auto expected = *seen;
  *seen = atomicCAS(address, expected, value);
  return !memcmp(seen, &expected, sizeof expected);
}

}  // namespace waveport
