#pragma once
#define HIP_INF_F __builtin_inff()
#define HIP_INF __builtin_inf()
#define HIP_NAN_F __builtin_nanf("")
#define HIP_NAN __builtin_nan("")
#define HIP_MAX_NORMAL_F FLT_MAX
#define HIP_ZERO_F 0.0f
#define HIP_ONE_F 1.0f
#define HIP_PI M_PI
#define HIP_PI_F float(M_PI)
#define HIP_PIO2_F float(M_PI_2)
#define HIP_PIO4_F float(M_PI_4)
#define HIP_L2E_F float(M_LOG2E)
#define HIP_LN2_F float(M_LN2)
#define HIP_SQRT_TWO_F float(M_SQRT2)
#define HIP_SQRT_HALF_F float(M_SQRT1_2)
#define HIP_SQRT_2_OVER_PI_F float(M_2_SQRTPI * M_SQRT1_2)
