#pragma once
#include <waveport/cub/all.h>

#ifdef WAVEPORT_AMD
namespace cub = hipcub;
#endif

#define CUB_VERSION 200700
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 7
#define CUB_PTX_ARCH 0
#define CUB_PTX_WARP_THREADS warpSize
#define CUB_WARP_THREADS(architecture) warpSize
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CubDebug(error) (error)
#define CubDebugExit(error) if (error) exit(1)
