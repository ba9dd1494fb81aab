// ATen/cuda/Atomic.cuh: atomics for every scalar type of torch.
#pragma once
#include <waveport/torch_runtime.h>

namespace waveport {

template <class T, class Change> T update_scalar(T* address, Change change) {
  using Word = std::conditional_t<
      sizeof(T) == 8, uint64_t,
      std::conditional_t<sizeof(T) == 4, uint32_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>;
  static_assert(sizeof(Word) == sizeof(T));
  Word seen = __atomic_load_n((Word*)address, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n((Word*)address, &seen,
                                      __builtin_bit_cast(Word, T(change(__builtin_bit_cast(T, seen)))),
                                      false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return __builtin_bit_cast(T, seen);
}

}  // namespace waveport

#define WAVEPORT_TORCH_ATOMIC(name, result)                                \
  template <class T> T name(T* address, std::common_type_t<T> value) {     \
    return waveport::update_scalar(address, [&](T old) { return result; }); \
  }
WAVEPORT_TORCH_ATOMIC(gpuAtomicMul, old * value)
WAVEPORT_TORCH_ATOMIC(gpuAtomicMax, value != value || old < value ? value : old)
WAVEPORT_TORCH_ATOMIC(gpuAtomicMin, value != value || value < old ? value : old)

template <class T> T gpuAtomicAdd(T* address, std::common_type_t<T> value) {
  if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, int>) {
    return atomicAdd(address, value);
  } else if constexpr (c10::is_complex<T>::value) {
    auto* parts = reinterpret_cast<typename T::value_type*>(address);
    return {atomicAdd(parts, value.real()), atomicAdd(parts + 1, value.imag())};
  } else {
    return waveport::update_scalar(address, [&](T old) { return old + value; });
  }
}

template <class T> void gpuAtomicAddNoReturn(T* address, std::common_type_t<T> value) {
  gpuAtomicAdd(address, value);
}

#define WAVEPORT_TORCH_ADD(T) \
  inline T atomicAdd(T* address, T value) { return gpuAtomicAdd(address, value); }
WAVEPORT_TORCH_ADD(c10::Half)
WAVEPORT_TORCH_ADD(c10::BFloat16)
WAVEPORT_TORCH_ADD(bool)
WAVEPORT_TORCH_ADD(int8_t)
WAVEPORT_TORCH_ADD(uint8_t)
WAVEPORT_TORCH_ADD(int16_t)
WAVEPORT_TORCH_ADD(int64_t)
