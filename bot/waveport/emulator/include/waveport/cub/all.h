// Models of CUB and hipCUB. What either leaves undefined, such as a sum outside thread 0, is not right here either.
#pragma once
#include <hip/hip_fp16.h>

#include <iterator>
#include <vector>

// Projects make the other name an alias of their vendor's.
#ifdef WAVEPORT_AMD
#define WAVEPORT_CUB hipcub
#else
#define WAVEPORT_CUB cub
#endif

#include <waveport/cub/thread.h>
#include <waveport/cub/warp.h>
#include <waveport/cub/block.h>
#include <waveport/cub/device.h>
