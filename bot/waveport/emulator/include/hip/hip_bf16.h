// Until a project includes this header, it may give these names a meaning of its own.
#pragma once
#define __hip_bfloat16 __waveport_bfloat16
#define __hip_bfloat162 __waveport_bfloat162
#define __hip_bfloat16_raw __waveport_bfloat16_raw
#define __hip_bfloat162_raw __waveport_bfloat162_raw

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
