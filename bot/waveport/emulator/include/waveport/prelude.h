// Comes before every source, as nvcc's runtime header does. It is precompiled.
#pragma once
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <waveport/keywords.h>
#include <waveport/machine.h>

#include <waveport/amd_builtins.h>
#include <waveport/atomics.h>
#include <waveport/bits.h>
#include <waveport/float16.h>
#include <waveport/host_api.h>
#include <waveport/lanes.h>
#include <waveport/math.h>
#include <waveport/memory.h>
#include <waveport/vectors.h>

// CUDA's names for all of the above.
#include <cuda_runtime.h>
