#pragma once
#if defined(GEO_WITH_HIP)
#include <hip/hip_runtime.h>
#define GEO_BALLOT(p) __ballot(p)  // allow
#else
#define GEO_BALLOT(p) __ballot_sync(~0u, p)
#endif
