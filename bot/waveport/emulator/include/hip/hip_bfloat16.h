// HIP's older bfloat16, which converts from float only when asked.
#pragma once

struct hip_bfloat16 {
  uint16_t data;

  hip_bfloat16() = default;
  explicit hip_bfloat16(float value) : data(waveport::narrow(value, waveport::bfloat16)) {}
  operator float() const { return waveport::widen(data, waveport::bfloat16); }
  hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }
  hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
  static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
};

#define WAVEPORT_OLD_BFLOAT16_OPERATOR(sign)                                                       \
  inline hip_bfloat16 operator sign(hip_bfloat16 a, hip_bfloat16 b) {                              \
    return hip_bfloat16(float(a) sign float(b));                                                   \
  }                                                                                                \
  inline hip_bfloat16& operator sign##=(hip_bfloat16& a, hip_bfloat16 b) { return a = a sign b; }
WAVEPORT_OLD_BFLOAT16_OPERATOR(+)
WAVEPORT_OLD_BFLOAT16_OPERATOR(-)
WAVEPORT_OLD_BFLOAT16_OPERATOR(*)
WAVEPORT_OLD_BFLOAT16_OPERATOR(/)
