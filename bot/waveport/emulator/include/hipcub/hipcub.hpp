#pragma once
#include <waveport/cub/all.h>

#ifndef WAVEPORT_AMD
namespace hipcub = cub;
#endif

#define HIPCUB_VERSION 400000
#define HIPCUB_ARCH 1
#define HIPCUB_WARP_THREADS warpSize
#define HIPCUB_DEVICE_WARP_THREADS warpSize
#define HIPCUB_HOST_WARP_THREADS warpSize
#define HipcubDebug(error) (error)
