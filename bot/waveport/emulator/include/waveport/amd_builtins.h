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

namespace waveport {

// The lane that a DPP control reads, or -1 beyond the edge. A row has 16 lanes.
WAVEPORT_BUILTIN int dpp_source(int control) {
  const int own = lane, row = own & ~15, place = own & 15, by = control & 15;
  if (control < 0x100) return (own & ~3) + (control >> own % 4 * 2 & 3);
  switch (control & ~15) {
    case 0x100: return place + by < 16 ? own + by : -1;
    case 0x110: return place >= by ? own - by : -1;
    case 0x120: return row + (place - by & 15);
    case 0x150: return row + by;
    case 0x160: return own ^ by;
  }
  switch (control) {
    case 0x130: return own < 63 ? own + 1 : -1;
    case 0x134: return own + 1 & 63;
    case 0x138: return own - 1;
    case 0x13c: return own - 1 & 63;
    case 0x140: return own ^ 15;
    case 0x141: return own ^ 7;
    case 0x142: return row - 1;
    case 0x143: return own < 32 ? -1 : 31;
  }
  not_emulated("this DPP control is not in the emulator");
}

}  // namespace waveport

template <class Old, class T>
WAVEPORT_STEP T __builtin_amdgcn_update_dpp(Old old, T value, int control, int rows, int banks, bool zeroes) {
  T by_lane[64];
  const waveport::Lanes active = waveport::gather({}, value, by_lane);
  const int source = waveport::dpp_source(control), own = waveport::lane;
  if (!(rows >> own / 16 & banks >> own % 16 / 4 & 1)) return old;
  return source >= 0 && active >> source & 1 ? by_lane[source] : zeroes ? T() : T(old);
}
template <class T> T __builtin_amdgcn_mov_dpp(T value, int control, int rows, int banks, bool zeroes) {
  return __builtin_amdgcn_update_dpp(value, value, control, rows, banks, zeroes);
}

WAVEPORT_BUILTIN int __builtin_amdgcn_ds_swizzle(int value, int pattern) {
  const int own = waveport::lane;
  if (pattern >= 0xc000) waveport::not_emulated("this mode of ds_swizzle is not in the emulator");
  if (pattern & 0x8000) return __shfl(value, waveport::dpp_source(pattern & 0xff));
  return __shfl(value, ((own & pattern) | pattern >> 5) ^ pattern >> 10, 32);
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
WAVEPORT_BUILTIN void __builtin_amdgcn_wave_barrier() { waveport::meet_fence({}); }
WAVEPORT_BUILTIN void __builtin_amdgcn_fence(int, const char* scope, ...) {
  *scope == 'w' ? __threadfence_block() : __threadfence();  // "wavefront" and "workgroup"
}
WAVEPORT_BUILTIN void __builtin_amdgcn_sched_barrier(int) {}
WAVEPORT_BUILTIN void __builtin_amdgcn_sched_group_barrier(int, int, int) {}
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
WAVEPORT_BUILTIN float __builtin_amdgcn_logf(float x) { return log2f(x); }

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
