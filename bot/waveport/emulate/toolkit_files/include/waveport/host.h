// What a file without kernels gets from the runtime's headers. It is the same at both widths.
#pragma once
#pragma GCC system_header
#if __cplusplus < 201703L
#error waveport needs C++17 for the headers of CUDA and HIP
#else
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

#include <waveport/host_api.h>
#include <waveport/vectors.h>
#endif
