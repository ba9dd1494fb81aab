// What torch's headers give only to a GPU's compiler. It comes after the emulator's prelude.
#pragma once
#pragma GCC system_header
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <> constexpr bool waveport::same_format<c10::Half, __half> = true;
template <> constexpr bool waveport::same_format<c10::BFloat16, __waveport_bfloat16> = true;

namespace at {
template <class T> struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};
template <bool on_device> struct AccumulateType<__half, on_device> {
  using type = float;
};
}  // namespace at
namespace torch::headeronly {
using at::RestrictPtrTraits;
}

#undef C10_WARP_SIZE
#undef C10_WARP_SIZE_LOWER_BOUND
#undef C10_WARP_SIZE_UPPER_BOUND
#define C10_WARP_SIZE WAVEPORT_EMULATOR
#define C10_WARP_SIZE_STATIC WAVEPORT_EMULATOR
#define C10_WARP_SIZE_LOWER_BOUND WAVEPORT_EMULATOR
#define C10_WARP_SIZE_UPPER_BOUND WAVEPORT_EMULATOR
constexpr uint32_t CUDA_MAX_THREADS_PER_SM = 2048, CUDA_MAX_THREADS_PER_BLOCK = 1024;
#define C10_MAX_THREADS_PER_BLOCK(threads) ((threads) <= 1024 ? (threads) : 256)
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(threads))
#define C10_LAUNCH_BOUNDS_2(threads, blocks) C10_LAUNCH_BOUNDS_1(threads)
