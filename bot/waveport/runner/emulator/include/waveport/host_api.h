// The runtime API under HIP's names. Forwarding headers give it CUDA's. Everything is synchronous.
#pragma once
#include <waveport/machine.h>

#define WAVEPORT_ERRORS(X)                                                                       \
  X(hipSuccess, 0) X(hipErrorInvalidValue, 1) X(hipErrorOutOfMemory, 2)                          \
  X(hipErrorNotInitialized, 3) X(hipErrorInvalidConfiguration, 9) X(hipErrorInsufficientDriver, 35) \
  X(hipErrorInvalidDeviceFunction, 98) X(hipErrorNoDevice, 100) X(hipErrorInvalidDevice, 101)    \
  X(hipErrorNotReady, 600) X(hipErrorIllegalAddress, 700) X(hipErrorLaunchOutOfResources, 701)   \
  X(hipErrorLaunchFailure, 719) X(hipErrorNotSupported, 801) X(hipErrorUnknown, 999)

#define WAVEPORT_ENUMERATOR(name, number) name = number,
enum hipError_t { WAVEPORT_ERRORS(WAVEPORT_ENUMERATOR) hipErrorMemoryAllocation = 2 };

enum hipMemcpyKind {
  hipMemcpyHostToHost, hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize = 8, hipFuncAttributePreferredSharedMemoryCarveout
};
enum hipFuncCache_t {
  hipFuncCachePreferNone, hipFuncCachePreferShared, hipFuncCachePreferL1, hipFuncCachePreferEqual
};
enum {
  hipStreamDefault = 0, hipStreamNonBlocking = 1, hipEventDefault = 0, hipEventBlockingSync = 1,
  hipEventDisableTiming = 2, hipHostMallocDefault = 0, hipHostAllocDefault = 0,
  hipMemAttachGlobal = 1
};

#define WAVEPORT_ATTRIBUTES(X)                                                                    \
  X(WarpSize, warpSize) X(MultiprocessorCount, multiProcessorCount)                               \
  X(MaxThreadsPerBlock, maxThreadsPerBlock) X(MaxSharedMemoryPerBlock, sharedMemPerBlock)         \
  X(SharedMemPerBlockOptin, sharedMemPerBlockOptin) X(MaxRegistersPerBlock, regsPerBlock)         \
  X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor) X(L2CacheSize, l2CacheSize)     \
  X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor) X(ClockRate, clockRate)             \
  X(ComputeCapabilityMajor, major) X(ComputeCapabilityMinor, minor)                               \
  X(MaxBlockDimX, maxThreadsDim[0]) X(MaxBlockDimY, maxThreadsDim[1])                             \
  X(MaxBlockDimZ, maxThreadsDim[2]) X(MaxGridDimX, maxGridSize[0]) X(MaxGridDimY, maxGridSize[1]) \
  X(MaxGridDimZ, maxGridSize[2]) X(CooperativeLaunch, cooperativeLaunch)                          \
  X(MemoryClockRate, memoryClockRate) X(MemoryBusWidth, memoryBusWidth)

#define WAVEPORT_ATTRIBUTE(name, field) hipDeviceAttribute##name,
enum hipDeviceAttribute_t { WAVEPORT_ATTRIBUTES(WAVEPORT_ATTRIBUTE) };

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin;
  size_t sharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor;
  int warpSize, major, minor, multiProcessorCount, regsPerBlock, regsPerMultiprocessor;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int cooperativeLaunch, integrated, managedMemory, pciBusID, pciDeviceID, pciDomainID;
};

using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
#define hipStreamPerThread ((hipStream_t)2)
#define HIP_SYMBOL(symbol) symbol
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define WAVEPORT_LAUNCH(kernel, grid, block, shared_bytes, stream, ...) \
  (kernel)<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)
#define hipLaunchKernelGGL(kernel, ...) WAVEPORT_LAUNCH((kernel), __VA_ARGS__)

hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();
const char* hipGetErrorName(hipError_t);
const char* hipGetErrorString(hipError_t);
hipError_t hipGetDeviceProperties(hipDeviceProp_t*, int device);
hipError_t hipDeviceGetAttribute(int*, hipDeviceAttribute_t, int device);
hipError_t hipSetDevice(int);
hipError_t hipMemGetInfo(size_t* free, size_t* total);
hipError_t hipMalloc(void**, size_t);
hipError_t hipFree(void*);
hipError_t hipMemset(void*, int, size_t);
hipError_t hipMemcpy(void* to, const void* from, size_t, hipMemcpyKind);
hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind);

namespace waveport {
hipError_t set_function_attribute(hipFuncAttribute, int value);
int resident_blocks(int threads, size_t shared_bytes);

template <class Into, class Value> hipError_t answer(Into* into, Value value) {
  *into = Into(value);
  return hipSuccess;
}

template <class Symbol> char* address_of(const Symbol& symbol) { return (char*)&symbol; }
inline char* address_of(const void* const& address) { return (char*)address; }
}  // namespace waveport

#define WAVEPORT_NOTHING_TO_DO(name) \
  template <class... Any> hipError_t name(Any...) { return hipSuccess; }
WAVEPORT_NOTHING_TO_DO(hipDeviceSynchronize)
WAVEPORT_NOTHING_TO_DO(hipDeviceReset)
WAVEPORT_NOTHING_TO_DO(hipDeviceSetCacheConfig)
WAVEPORT_NOTHING_TO_DO(hipFuncSetCacheConfig)
WAVEPORT_NOTHING_TO_DO(hipStreamSynchronize)
WAVEPORT_NOTHING_TO_DO(hipStreamQuery)
WAVEPORT_NOTHING_TO_DO(hipStreamWaitEvent)
WAVEPORT_NOTHING_TO_DO(hipStreamDestroy)
WAVEPORT_NOTHING_TO_DO(hipEventRecord)
WAVEPORT_NOTHING_TO_DO(hipEventSynchronize)
WAVEPORT_NOTHING_TO_DO(hipEventQuery)
WAVEPORT_NOTHING_TO_DO(hipEventDestroy)
WAVEPORT_NOTHING_TO_DO(hipMemPrefetchAsync)
WAVEPORT_NOTHING_TO_DO(hipHostRegister)
WAVEPORT_NOTHING_TO_DO(hipHostUnregister)
WAVEPORT_NOTHING_TO_DO(hipProfilerStart)
WAVEPORT_NOTHING_TO_DO(hipProfilerStop)

#define WAVEPORT_ANSWERS(name, value)                                     \
  template <class Into, class... Any> hipError_t name(Into* into, Any...) { \
    return waveport::answer(into, value);                                 \
  }
WAVEPORT_ANSWERS(hipGetDevice, 0)
WAVEPORT_ANSWERS(hipGetDeviceCount, 1)
WAVEPORT_ANSWERS(hipRuntimeGetVersion, waveport::target.wave == 64 ? 70100000 : 12080)
WAVEPORT_ANSWERS(hipDriverGetVersion, waveport::target.wave == 64 ? 70100000 : 12080)
WAVEPORT_ANSWERS(hipStreamCreate, waveport::ticks())
WAVEPORT_ANSWERS(hipStreamCreateWithFlags, waveport::ticks())
WAVEPORT_ANSWERS(hipStreamCreateWithPriority, waveport::ticks())
WAVEPORT_ANSWERS(hipEventCreate, waveport::ticks())
WAVEPORT_ANSWERS(hipEventCreateWithFlags, waveport::ticks())
WAVEPORT_ANSWERS(hipEventElapsedTime, 0)

#define WAVEPORT_ALLOCATES(name)                                                        \
  template <class T, class... Any> hipError_t name(T** memory, size_t bytes, Any...) { \
    return hipMalloc((void**)memory, bytes);                                            \
  }
WAVEPORT_ALLOCATES(hipMalloc)
WAVEPORT_ALLOCATES(hipMallocAsync)
WAVEPORT_ALLOCATES(hipMallocManaged)
WAVEPORT_ALLOCATES(hipMallocHost)
WAVEPORT_ALLOCATES(hipHostMalloc)
WAVEPORT_ALLOCATES(hipHostAlloc)

inline hipError_t hipFreeAsync(void* memory, hipStream_t) { return hipFree(memory); }
inline hipError_t hipFreeHost(void* memory) { return hipFree(memory); }
inline hipError_t hipHostFree(void* memory) { return hipFree(memory); }

template <class T> hipError_t hipMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 255) / 256 * 256;
  return hipMalloc((void**)memory, *pitch * height);
}

inline hipError_t hipMemsetAsync(void* memory, int byte, size_t bytes, hipStream_t = nullptr) {
  return hipMemset(memory, byte, bytes);
}

inline hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                 hipStream_t = nullptr) {
  return hipMemcpy(to, from, bytes, kind);
}

inline hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                   size_t width, size_t height, hipMemcpyKind kind,
                                   hipStream_t = nullptr) {
  return hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

template <class Symbol>
hipError_t hipMemcpyToSymbol(const Symbol& symbol, const void* from, size_t bytes, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyDefault, hipStream_t = nullptr) {
  return hipMemcpy(waveport::address_of(symbol) + offset, from, bytes, kind);
}

template <class Symbol>
hipError_t hipMemcpyFromSymbol(void* to, const Symbol& symbol, size_t bytes, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDefault, hipStream_t = nullptr) {
  return hipMemcpy(to, waveport::address_of(symbol) + offset, bytes, kind);
}
#define hipMemcpyToSymbolAsync hipMemcpyToSymbol
#define hipMemcpyFromSymbolAsync hipMemcpyFromSymbol

template <class Symbol> hipError_t hipGetSymbolAddress(void** address, const Symbol& symbol) {
  return waveport::answer(address, waveport::address_of(symbol));
}

template <class Kernel> hipError_t hipFuncSetAttribute(Kernel, hipFuncAttribute attribute, int value) {
  return waveport::set_function_attribute(attribute, value);
}

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int threads,
                                                        size_t shared_bytes) {
  return waveport::answer(blocks, waveport::resident_blocks(threads, shared_bytes));
}

template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel,
                                             size_t shared_bytes = 0, int limit = 0) {
  *threads = limit > 0 && limit < 1024 ? limit : 1024;
  hipDeviceGetAttribute(blocks, hipDeviceAttributeMultiprocessorCount, 0);
  *blocks *= waveport::resident_blocks(*threads, shared_bytes);
  return hipSuccess;
}
