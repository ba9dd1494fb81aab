// Stands in for the HIP runtime, so that the real driver's timing code runs with no GPU.
// A "kernel" is a host function that calls spend(); nothing here reads a real clock.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum hipError_t { hipSuccess };
enum { hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice };
enum { hipDeviceAttributeMultiprocessorCount, hipDeviceAttributeWarpSize };
using hipEvent_t = double*;

// As ROCm 6's header, it reads these when it is included.
#if defined(HIP_ENABLE_WARP_SYNC_BUILTINS) && defined(NDEBUG)
inline void unchecked_sync_builtin() {}
#endif

inline double now, on_other_stream;
inline int launches;
inline bool cache_is_cold;

// The first launches of a process are slow, one on a warm cache is fast, and the rest vary by 2%.
inline void spend(double ms) {
  now += ms * (launches < 3 ? 10 : 1) * (cache_is_cold ? 1 : 0.5) * (0.98 + launches % 3 * 0.02);
}

inline hipError_t hipMemsetAsync(void*, int, size_t size, int) {
  cache_is_cold = size > (256 << 20);
  now += 7;
  return hipSuccess;
}
inline hipError_t hipDeviceSynchronize() {
  now += on_other_stream;
  launches += cache_is_cold;
  on_other_stream = cache_is_cold = false;
  return hipSuccess;
}
inline hipError_t hipMalloc(void** to, size_t size) { return *to = malloc(size), hipSuccess; }
inline hipError_t hipMemcpy(void* to, const void* from, size_t size, int) {
  return memcpy(to, from, size), hipSuccess;
}
inline hipError_t hipEventCreate(hipEvent_t* event) { return *event = new double, hipSuccess; }
inline hipError_t hipEventRecord(hipEvent_t event, int) { return *event = now, hipSuccess; }
inline hipError_t hipEventElapsedTime(float* ms, hipEvent_t first, hipEvent_t last) {
  return *ms = *last - *first, hipSuccess;
}
inline hipError_t hipGetDeviceCount(int* count) { return *count = 1, hipSuccess; }
inline hipError_t hipDeviceGetAttribute(int* value, int attribute, int) {
  return *value = attribute == hipDeviceAttributeWarpSize ? 64 : 304, hipSuccess;
}
inline hipError_t hipGetLastError() { return hipSuccess; }
inline const char* hipGetErrorString(hipError_t) { return "no error"; }
