// The AMD compiler built-ins that hand-written HIP uses most. Any other is reported when reached.
#pragma once
#include <waveport/bits.h>
#include <waveport/lanes.h>
#include <waveport/math.h>

WAVEPORT_BUILTIN constexpr unsigned __builtin_amdgcn_wavefrontsize() { return warpSize; }
WAVEPORT_BUILTIN unsigned long long __builtin_amdgcn_ballot_w64(bool aye) { return __ballot(aye); }
WAVEPORT_BUILTIN unsigned long long __builtin_amdgcn_read_exec() { return __activemask(); }

WAVEPORT_BUILTIN int __builtin_amdgcn_ds_bpermute(int byte, int value) { return __shfl(value, byte >> 2); }
WAVEPORT_BUILTIN unsigned __hip_ds_bpermute(int byte, unsigned value) { return __shfl(value, byte >> 2); }
WAVEPORT_BUILTIN float __hip_ds_bpermutef(int byte, float value) { return __shfl(value, byte >> 2); }
WAVEPORT_BUILTIN int __builtin_amdgcn_readlane(int value, int lane) { return __shfl(value, lane); }
WAVEPORT_BUILTIN int __builtin_amdgcn_readfirstlane(int value) {
  return __shfl(value, __builtin_ctzll(__activemask()));
}

WAVEPORT_BUILTIN unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned sum) {
  return sum + __popc(mask & __lanemask_lt());
}
WAVEPORT_BUILTIN unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned sum) {
  return sum + __popc(mask & uint64_t(__lanemask_lt()) >> 32);
}
#define __mbcnt_lo __builtin_amdgcn_mbcnt_lo
#define __mbcnt_hi __builtin_amdgcn_mbcnt_hi

WAVEPORT_BUILTIN void __builtin_amdgcn_s_barrier() { __syncthreads(); }
WAVEPORT_BUILTIN void __builtin_amdgcn_wave_barrier() { __threadfence(); }
WAVEPORT_BUILTIN void __builtin_amdgcn_fence(int, const char*, ...) { __threadfence(); }
WAVEPORT_BUILTIN void __builtin_amdgcn_sched_barrier(int) {}
WAVEPORT_BUILTIN void __builtin_amdgcn_s_setprio(int) {}
WAVEPORT_BUILTIN void __builtin_amdgcn_s_sleep(int) {}
WAVEPORT_BUILTIN void __builtin_amdgcn_s_waitcnt(int) { __threadfence(); }

WAVEPORT_BUILTIN float __builtin_amdgcn_fmed3f(float a, float b, float c) {
  return max(min(a, b), min(max(a, b), c));
}
WAVEPORT_BUILTIN float __builtin_amdgcn_rcpf(float x) { return 1 / x; }
WAVEPORT_BUILTIN float __builtin_amdgcn_rsqf(float x) { return rsqrtf(x); }
WAVEPORT_BUILTIN float __builtin_amdgcn_sqrtf(float x) { return sqrtf(x); }
WAVEPORT_BUILTIN float __builtin_amdgcn_exp2f(float x) { return exp2f(x); }

// Selectors 8 to 11 spread the sign of an odd byte, 12 gives 0x00 and the rest give 0xff.
WAVEPORT_BUILTIN unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selectors) {
  const uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const uint8_t pick = selectors >> shift;
    const uint8_t byte = pick < 8    ? bytes >> 8 * pick
                         : pick < 12 ? -(bytes >> (16 * (pick - 8) + 15) & 1)
                                     : -(pick > 12);
    result |= unsigned(byte) << shift;
  }
  return result;
}

WAVEPORT_BUILTIN int __builtin_amdgcn_sdot4(int a, int b, int sum, bool clamp) {
  const long long exact = (long long)sum + __dp4a(a, b, 0);
  return clamp ? min(max(exact, INT_MIN), INT_MAX) : exact;
}
