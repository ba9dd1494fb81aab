// The runtime API under HIP's names. Forwarding headers give it CUDA's. Everything is synchronous.
#pragma once
#include <utility>

#include <waveport/machine.h>

// NVIDIA's helper_cuda.h, which many projects copy, looks for the guards of the real headers.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#define WAVEPORT_ERRORS(X)                                                                       \
  X(hipSuccess, 0) X(hipErrorInvalidValue, 1) X(hipErrorOutOfMemory, 2)                          \
  X(hipErrorNotInitialized, 3) X(hipErrorInvalidConfiguration, 9) X(hipErrorInsufficientDriver, 35) \
  X(hipErrorInvalidDeviceFunction, 98) X(hipErrorNoDevice, 100) X(hipErrorInvalidDevice, 101)    \
  X(hipErrorNotReady, 600) X(hipErrorIllegalAddress, 700) X(hipErrorLaunchOutOfResources, 701)   \
  X(hipErrorDeinitialized, 4) X(hipErrorInvalidSymbol, 13) X(hipErrorInvalidDevicePointer, 17)   \
  X(hipErrorInvalidMemcpyDirection, 21) X(hipErrorNoBinaryForGpu, 209)                           \
  X(hipErrorInvalidHandle, 400) X(hipErrorLaunchTimeOut, 702) X(hipErrorAssert, 710)             \
  X(hipErrorPeerAccessAlreadyEnabled, 704) X(hipErrorPeerAccessNotEnabled, 705)                  \
  X(hipErrorLaunchFailure, 719) X(hipErrorNotSupported, 801) X(hipErrorUnknown, 999)

#define WAVEPORT_ENUMERATOR(name, number) name = number,
enum hipError_t { WAVEPORT_ERRORS(WAVEPORT_ENUMERATOR) hipErrorMemoryAllocation = 2,
                  hipErrorInitializationError = 3, hipErrorInvalidResourceHandle = 400 };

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
enum hipDataType {
  HIP_R_32F, HIP_R_64F, HIP_R_16F, HIP_R_8I, HIP_C_32F, HIP_C_64F, HIP_C_16F, HIP_C_8I, HIP_R_8U,
  HIP_C_8U, HIP_R_32I, HIP_C_32I, HIP_R_32U, HIP_C_32U, HIP_R_16BF, HIP_C_16BF
};
enum hipComputeMode {
  hipComputeModeDefault, hipComputeModeExclusive, hipComputeModeProhibited, hipComputeModeExclusiveProcess
};
enum hipLimit_t { hipLimitStackSize, hipLimitPrintfFifoSize, hipLimitMallocHeapSize };
enum hipSharedMemConfig {
  hipSharedMemBankSizeDefault, hipSharedMemBankSizeFourByte, hipSharedMemBankSizeEightByte
};
enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly = 1, hipMemAdviseSetPreferredLocation = 3, hipMemAdviseSetAccessedBy = 5
};
enum {
  hipStreamNonBlocking = 1, hipEventDefault = 0, hipEventBlockingSync = 1, hipEventDisableTiming = 2,
  hipHostMallocDefault = 0, hipHostAllocDefault = 0, hipHostMallocPortable = 1,
  hipHostMallocMapped = 2, hipHostMallocWriteCombined = 4, hipHostRegisterDefault = 0,
  hipHostRegisterPortable = 1, hipHostRegisterMapped = 2,
  hipMemAttachGlobal = 1, hipMemAttachHost = 2, hipDeviceMapHost = 8, hipCpuDeviceId = -1,
  hipHostAllocPortable = 1, hipHostAllocMapped = 2, hipHostAllocWriteCombined = 4,
  hipDeviceScheduleAuto = 0, hipDeviceScheduleSpin = 1, hipDeviceScheduleYield = 2,
  hipDeviceScheduleBlockingSync = 4,
  cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100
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
  X(ComputeMode, computeMode) X(Integrated, integrated) X(ManagedMemory, managedMemory)           \
  X(ConcurrentManagedAccess, concurrentManagedAccess) X(CanMapHostMemory, canMapHostMemory)       \
  X(UnifiedAddressing, unifiedAddressing) X(ConcurrentKernels, concurrentKernels)                 \
  X(MemoryPoolsSupported, memoryPoolsSupported) X(TotalConstantMemory, totalConstMem)             \
  X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor) X(PciBusId, pciBusID)                   \
  X(MaxBlocksPerMultiProcessor, maxBlocksPerMultiProcessor) X(PciDeviceId, pciDeviceID)           \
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
  int concurrentKernels, unifiedAddressing, canMapHostMemory, asyncEngineCount, computeMode, ECCEnabled;
  int concurrentManagedAccess, memoryPoolsSupported, deviceOverlap, kernelExecTimeoutEnabled;
  int isMultiGpuBoard, tccDriver, pageableMemoryAccess, persistingL2CacheMaxSize;
  size_t memPitch, textureAlignment, reservedSharedMemPerBlock;
};

using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
#define hipStreamDefault 0  // a flag, which is often passed as the null stream
#define hipStreamLegacy ((hipStream_t)1)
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
hipError_t hipHostRegister(void*, size_t, unsigned flags);
hipError_t hipHostUnregister(void*);
hipError_t hipMemset(void*, int, size_t);
hipError_t hipMemcpy(void* to, const void* from, size_t, hipMemcpyKind);
hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind);

namespace waveport {
hipError_t set_function_attribute(hipFuncAttribute, int value);

constexpr size_t bytes_of(hipDataType type) {
  return type == HIP_R_64F ? 8 : type == HIP_R_8I ? 1 : type == HIP_R_16F || type == HIP_R_16BF ? 2 : 4;
}

// Column by column, as BLAS has it.
struct Matrix {
  const void* data;
  hipDataType type;
  long long stride;
  bool transposed;
};
// False if a size is invalid.
bool gemm(int m, int n, int k, hipDataType scalars, const void* alpha, Matrix a, Matrix b,
          const void* beta, Matrix c);
void step_xorwow(uint32_t* words);
void skip_xorwow(uint32_t* words, unsigned long long count, int power);  // count * 2^power steps
void philox(const uint32_t* counter, unsigned long long seed, uint32_t* out);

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
WAVEPORT_NOTHING_TO_DO(hipDeviceEnablePeerAccess)
WAVEPORT_NOTHING_TO_DO(hipInit)
WAVEPORT_NOTHING_TO_DO(hipDeviceSetCacheConfig)
WAVEPORT_NOTHING_TO_DO(hipDeviceSetSharedMemConfig)
WAVEPORT_NOTHING_TO_DO(hipDeviceSetLimit)
WAVEPORT_NOTHING_TO_DO(hipSetDeviceFlags)
WAVEPORT_NOTHING_TO_DO(hipMemAdvise)
WAVEPORT_NOTHING_TO_DO(hipFuncSetSharedMemConfig)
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
WAVEPORT_NOTHING_TO_DO(hipProfilerStart)
WAVEPORT_NOTHING_TO_DO(hipProfilerStop)

#define WAVEPORT_ANSWERS(name, value)                                     \
  template <class Into, class... Any> hipError_t name(Into* into, Any...) { \
    return waveport::answer(into, value);                                 \
  }
WAVEPORT_ANSWERS(hipGetDevice, 0)
WAVEPORT_ANSWERS(hipGetDeviceCount, 1)
WAVEPORT_ANSWERS(hipRuntimeGetVersion, waveport::target.amd() ? 70100000 : 12080)
WAVEPORT_ANSWERS(hipDriverGetVersion, waveport::target.amd() ? 70100000 : 12080)
WAVEPORT_ANSWERS(hipStreamCreate, waveport::ticks())
WAVEPORT_ANSWERS(hipStreamCreateWithFlags, waveport::ticks())
WAVEPORT_ANSWERS(hipStreamCreateWithPriority, waveport::ticks())
WAVEPORT_ANSWERS(hipEventCreate, waveport::ticks())
WAVEPORT_ANSWERS(hipEventCreateWithFlags, waveport::ticks())
WAVEPORT_ANSWERS(hipEventElapsedTime, 0)
WAVEPORT_ANSWERS(hipDeviceCanAccessPeer, 0)
WAVEPORT_ANSWERS(hipDeviceGetLimit, 8 << 20)
WAVEPORT_ANSWERS(hipChooseDevice, 0)

inline hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  return greatest ? waveport::answer(greatest, 0) : hipSuccess;
}

#define CUDART_CB
using hipHostFn_t = void (*)(void*);
inline hipError_t hipLaunchHostFunc(hipStream_t, hipHostFn_t function, void* data) {
  function(data);
  return hipSuccess;
}

using hipStreamCallback_t = void (*)(hipStream_t, hipError_t, void*);
inline hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t function, void* data,
                                       unsigned) {
  function(stream, hipSuccess, data);
  return hipSuccess;
}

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

template <class T> hipError_t hipHostGetDevicePointer(T** device, void* host, unsigned) {
  return waveport::answer(device, host);
}

inline hipError_t hipMemset2D(void* memory, size_t pitch, int byte, size_t width, size_t height) {
  for (size_t row = 0; row < height; ++row) hipMemset((char*)memory + row * pitch, byte, width);
  return hipSuccess;
}

inline hipError_t hipMemsetAsync(void* memory, int byte, size_t bytes, hipStream_t = nullptr) {
  return hipMemset(memory, byte, bytes);
}

inline hipError_t hipMemcpyHtoD(void* to, const void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyHostToDevice);
}

inline hipError_t hipMemcpyDtoH(void* to, const void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDeviceToHost);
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

namespace waveport {

template <class... Parameters, size_t... index>
void call_with(void (*kernel)(Parameters...), void** arguments, std::index_sequence<index...>) {
  kernel(*static_cast<Parameters*>(arguments[index])...);
}

}  // namespace waveport

// launches.py removes the cast to void* that callers put on the kernel.
template <class... Parameters>
hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes = 0, hipStream_t = nullptr) {
  waveport::Launch(grid, block, shared_bytes)(
      [&] { waveport::call_with(kernel, arguments, std::index_sequence_for<Parameters...>()); });
  return hipPeekAtLastError();
}

template <class = void>
hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t = 0, hipStream_t = nullptr) {
  waveport::not_emulated("a launch through a void pointer cannot be emulated");
}

template <class Kernel>
hipError_t hipLaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block, void** arguments,
                                      size_t shared_bytes = 0, hipStream_t = nullptr) {
  return hipLaunchKernel(kernel, grid, block, arguments, shared_bytes);
}

// Neither attribute changes anything where launches run one after another.
enum hipLaunchAttributeID { hipLaunchAttributePriority, cudaLaunchAttributeProgrammaticStreamSerialization };

struct hipLaunchAttribute {
  hipLaunchAttributeID id;
  union { int priority, programmaticStreamSerializationAllowed; } val;
};

struct hipLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  hipLaunchAttribute* attrs;
  unsigned numAttrs;
};

template <class... Parameters, class... Arguments>
hipError_t hipLaunchKernelEx(const hipLaunchConfig_t* config, void (*kernel)(Parameters...),
                             Arguments&&... arguments) {
  waveport::Launch(config->gridDim, config->blockDim, config->dynamicSmemBytes)(
      [&] { kernel(arguments...); });
  return hipPeekAtLastError();
}

// Only a GPU compiler knows a kernel's registers and static memory, so they read as none.
struct hipFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int numRegs, maxThreadsPerBlock;
};

template <class Kernel> hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, Kernel) {
  return waveport::answer(attributes, hipFuncAttributes{0, 0, 0, 0, 1024});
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
