// NVIDIA's FP8 types are the OCP formats at either width.
#pragma once
#include <hip/hip_fp8.h>

WAVEPORT_FP8_TYPES(__nv, e4m3, __HIP_E4M3)
WAVEPORT_FP8_TYPES(__nv, e5m2, __HIP_E5M2)
