// Atomics. Lanes take their turns in order, and nothing else runs meanwhile.
#pragma once
#include <waveport/machine.h>

namespace waveport {

template <class T> struct Operand {
  using type = std::remove_cv_t<T>;
};

template <class T> WAVEPORT_STEP T exchange(T* address, T value, Atomic operation) {
  const T old = *address;
  *address = value;
  note_atomic(address, sizeof old, memcmp(&old, &value, sizeof old), operation);
  return old;
}

}  // namespace waveport

#define WAVEPORT_OPERAND typename waveport::Operand<T>::type

#define WAVEPORT_ATOMIC_AS(name, operation, result)                                      \
  template <class T> WAVEPORT_STEP WAVEPORT_OPERAND name(T* address, WAVEPORT_OPERAND value) { \
    waveport::meet_atomic(address, sizeof(T));                                          \
    auto& old = *(WAVEPORT_OPERAND*)address;                                            \
    return waveport::exchange<WAVEPORT_OPERAND>(&old, result, waveport::Atomic::operation);                 \
  }
#define WAVEPORT_ATOMIC(name, operation, result)                                 \
  WAVEPORT_ATOMIC_AS(name, operation, result)                                    \
  WAVEPORT_ATOMIC_AS(name##_block, operation, (waveport::note_block_scope(), result)) \
  WAVEPORT_ATOMIC_AS(name##_system, operation, result)
WAVEPORT_ATOMIC(atomicAdd, other, old + value)
WAVEPORT_ATOMIC(atomicSub, other, old - value)
WAVEPORT_ATOMIC(atomicMin, other, value < old ? value : old)
WAVEPORT_ATOMIC(atomicMax, other, old < value ? value : old)
WAVEPORT_ATOMIC(atomicAnd, other, old & value)
WAVEPORT_ATOMIC(atomicOr, other, old | value)
WAVEPORT_ATOMIC(atomicXor, other, old ^ value)
WAVEPORT_ATOMIC(atomicInc, other, old >= value ? 0 : old + 1)
WAVEPORT_ATOMIC(atomicDec, other, old == 0 || old > value ? value : old - 1)
WAVEPORT_ATOMIC(atomicExch, exchange, value)
WAVEPORT_ATOMIC_AS(unsafeAtomicAdd, other, old + value)
WAVEPORT_ATOMIC_AS(unsafeAtomicMin, other, value < old ? value : old)
WAVEPORT_ATOMIC_AS(unsafeAtomicMax, other, old < value ? value : old)
WAVEPORT_ATOMIC_AS(safeAtomicAdd, other, old + value)
WAVEPORT_ATOMIC_AS(atomicAddNoRet, other, old + value)

#define WAVEPORT_COMPARE_AND_SWAP(name, ...)                                                    \
  template <class T>                                                                            \
  WAVEPORT_STEP WAVEPORT_OPERAND name(T* address, WAVEPORT_OPERAND expected, WAVEPORT_OPERAND value) { \
    waveport::meet_atomic(address, sizeof(T));                                                  \
    __VA_ARGS__;                                                                                \
    auto& old = *(WAVEPORT_OPERAND*)address;                                                    \
    return waveport::exchange(&old, memcmp(&old, &expected, sizeof old) ? old : value, waveport::Atomic::compare); \
  }
WAVEPORT_COMPARE_AND_SWAP(atomicCAS)
WAVEPORT_COMPARE_AND_SWAP(atomicCAS_block, waveport::note_block_scope())
WAVEPORT_COMPARE_AND_SWAP(atomicCAS_system)

// Clang's scoped atomics. The scope makes no difference here.
#define WAVEPORT_ORDERED(order, operation) (waveport::order_before(order), operation)
#define __hip_atomic_load(address, order, scope) waveport::atomic_load(address)
#define __hip_atomic_store(address, value, order, scope) WAVEPORT_ORDERED(order, (void)atomicExch(address, value))
#define __hip_atomic_exchange(address, value, order, scope) WAVEPORT_ORDERED(order, atomicExch(address, value))
#define __hip_atomic_fetch_add(address, value, order, scope) WAVEPORT_ORDERED(order, atomicAdd(address, value))
#define __hip_atomic_fetch_min(address, value, order, scope) WAVEPORT_ORDERED(order, atomicMin(address, value))
#define __hip_atomic_fetch_max(address, value, order, scope) WAVEPORT_ORDERED(order, atomicMax(address, value))
#define __hip_atomic_fetch_and(address, value, order, scope) WAVEPORT_ORDERED(order, atomicAnd(address, value))
#define __hip_atomic_fetch_or(address, value, order, scope) WAVEPORT_ORDERED(order, atomicOr(address, value))
#define __hip_atomic_compare_exchange_strong(address, seen, value, order, ...) \
  WAVEPORT_ORDERED(order, waveport::compare_exchange(address, seen, value))
#define __hip_atomic_compare_exchange_weak __hip_atomic_compare_exchange_strong

namespace waveport {

WAVEPORT_BUILTIN void order_before(int memory_order) {
  if (memory_order >= __ATOMIC_RELEASE) meet_memory_fence();
}

template <class T> WAVEPORT_STEP WAVEPORT_OPERAND atomic_load(T* address) {
  meet_atomic(address, sizeof(T));
  note_atomic(address, sizeof(T), false, Atomic::other);
  return *address;
}

template <class T> bool compare_exchange(T* address, WAVEPORT_OPERAND* seen, WAVEPORT_OPERAND value) {
  const auto expected = *seen;
  *seen = atomicCAS(address, expected, value);
  return !memcmp(seen, &expected, sizeof expected);
}

}  // namespace waveport
