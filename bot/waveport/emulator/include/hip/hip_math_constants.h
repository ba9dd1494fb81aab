#pragma once
#define HIP_ZERO 0.0
#define HIP_ZERO_F float(HIP_ZERO)
#define HIP_NEG_ZERO -0.0
#define HIP_NEG_ZERO_F float(HIP_NEG_ZERO)
#define HIP_ONE 1.0
#define HIP_ONE_F float(HIP_ONE)
#define HIP_THIRD (1.0 / 3)
#define HIP_THIRD_F float(HIP_THIRD)
#define HIP_PI M_PI
#define HIP_PI_F float(HIP_PI)
#define HIP_PIO2 M_PI_2
#define HIP_PIO2_F float(HIP_PIO2)
#define HIP_PIO4 M_PI_4
#define HIP_PIO4_F float(HIP_PIO4)
#define HIP_3PIO4 (3 * M_PI_4)
#define HIP_3PIO4_F float(HIP_3PIO4)
#define HIP_2_OVER_PI M_2_PI
#define HIP_2_OVER_PI_F float(HIP_2_OVER_PI)
#define HIP_L2E M_LOG2E
#define HIP_L2E_F float(HIP_L2E)
#define HIP_L2T (M_LN10 / M_LN2)
#define HIP_L2T_F float(HIP_L2T)
#define HIP_LG2 (M_LN2 / M_LN10)
#define HIP_LG2_F float(HIP_LG2)
#define HIP_LGE M_LOG10E
#define HIP_LGE_F float(HIP_LGE)
#define HIP_LN2 M_LN2
#define HIP_LN2_F float(HIP_LN2)
#define HIP_LNT M_LN10
#define HIP_LNT_F float(HIP_LNT)
#define HIP_SQRT_TWO M_SQRT2
#define HIP_SQRT_TWO_F float(HIP_SQRT_TWO)
#define HIP_SQRT_HALF M_SQRT1_2
#define HIP_SQRT_HALF_F float(HIP_SQRT_HALF)
#define HIP_INF __builtin_inf()
#define HIP_INF_F float(HIP_INF)
#define HIP_NAN __builtin_nan("")
#define HIP_NAN_F float(HIP_NAN)
#define HIP_SQRT_2_OVER_PI_F float(M_2_SQRTPI * M_SQRT1_2)
#define HIP_MAX_NORMAL_F FLT_MAX
#define HIP_NORM_HUGE_F FLT_MAX
#define HIP_MIN_DENORM_F FLT_TRUE_MIN
