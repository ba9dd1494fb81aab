// Until a project includes this header, it may give these names a meaning of its own.
#pragma once
#define __hip_bfloat16 __waveport_bfloat16
#define __hip_bfloat162 __waveport_bfloat162
#define __hip_bfloat16_raw __waveport_bfloat16_raw
#define __hip_bfloat162_raw __waveport_bfloat162_raw
