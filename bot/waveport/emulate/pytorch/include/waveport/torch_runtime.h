// c10/cuda and ATen/cuda, as far as launchers use them: one device, and one stream.
#pragma once
#include <c10/core/Allocator.h>
#include <c10/core/Device.h>
#include <c10/core/Stream.h>
#include <c10/util/Exception.h>
#include <c10/util/Optional.h>

#include <cuda_runtime.h>
#if __has_include(<hipblas/hipblas.h>)
#include <cublas_v2.h>
#endif

#define C10_CUDA_API
#define C10_CUDA_CHECK(call)                                                          \
  do {                                                                                \
    const hipError_t __error = (call);                                                \
    TORCH_CHECK(__error == hipSuccess, "CUDA error: ", hipGetErrorString(__error));   \
  } while (0)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(hipGetLastError())
#define C10_CUDA_CHECK_WARN(call) ((void)(call))
#define C10_CUDA_IGNORE_ERROR(call) ((void)(call), (void)hipGetLastError())
#define C10_CUDA_ERROR_HANDLED(call) call
#define C10_CUDA_CLEAR_ERROR() ((void)hipGetLastError())
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define C10_HIP_CHECK C10_CUDA_CHECK
#define C10_HIP_KERNEL_LAUNCH_CHECK C10_CUDA_KERNEL_LAUNCH_CHECK
#define TORCH_CUDABLAS_CHECK(call) TORCH_CHECK(int(call) == 0, "cuBLAS error in " #call)

namespace c10::cuda {

inline DeviceIndex device_count() { return 1; }
inline DeviceIndex current_device() { return 0; }
inline void set_device(DeviceIndex) {}
inline void device_synchronize() {}
inline hipError_t GetDevice(DeviceIndex* device) { return hipGetDevice(device); }
inline hipError_t SetDevice(DeviceIndex device) { return hipSetDevice(device); }
inline hipError_t MaybeSetDevice(DeviceIndex device) { return hipSetDevice(device); }
inline DeviceIndex ExchangeDevice(DeviceIndex) { return 0; }
inline DeviceIndex MaybeExchangeDevice(DeviceIndex) { return 0; }

struct CUDAStream {
  CUDAStream() = default;
  explicit CUDAStream(Stream) {}
  hipStream_t stream() const { return nullptr; }
  operator hipStream_t() const { return nullptr; }
  Device device() const { return {kCUDA, 0}; }
  DeviceIndex device_index() const { return 0; }
  StreamId id() const { return 0; }
  Stream unwrap() const { return Stream(Stream::DEFAULT, device()); }
  operator Stream() const { return unwrap(); }
  bool query() const { return true; }
  void synchronize() const {}
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromPool(int = 0, DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromExternal(hipStream_t, DeviceIndex) { return {}; }
inline void setCurrentCUDAStream(CUDAStream) {}

struct CUDAGuard {
  CUDAGuard() = default;
  explicit CUDAGuard(DeviceIndex) {}
  explicit CUDAGuard(std::optional<Device> device) { set_device(device); }
  void set_device(std::optional<Device> device) {
    TORCH_CHECK(!device || device->is_cuda(), "CUDAGuard was given a device that is not a GPU");
  }
  void reset_device(Device device) { set_device(device); }
  void set_index(DeviceIndex) {}
};
using OptionalCUDAGuard = CUDAGuard;

struct CUDAStreamGuard {
  CUDAStreamGuard() = default;
  explicit CUDAStreamGuard(Stream) {}
  void reset_stream(Stream) {}
};
using OptionalCUDAStreamGuard = CUDAStreamGuard;

struct CUDAEvent {
  CUDAEvent(unsigned = 0) {}
  void record(CUDAStream = {}) {}
  void block(CUDAStream) {}
  void synchronize() const {}
  bool query() const { return true; }
};

namespace CUDACachingAllocator {
inline Allocator* get() { return GetAllocator(kCUDA); }
inline void* raw_alloc(size_t bytes) { return get()->raw_allocate(bytes); }
inline void raw_delete(void* memory) { get()->raw_deallocate(memory); }
inline void recordStream(const DataPtr&, CUDAStream) {}
inline void emptyCache() {}
}  // namespace CUDACachingAllocator

// The names that hipify gives them.
using HIPStream = CUDAStream;
using HIPStreamMasqueradingAsCUDA = CUDAStream;
using HIPGuard = CUDAGuard;
using HIPGuardMasqueradingAsCUDA = CUDAGuard;
using OptionalHIPGuard = CUDAGuard;
using OptionalHIPGuardMasqueradingAsCUDA = CUDAGuard;
inline CUDAStream getCurrentHIPStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getCurrentHIPStreamMasqueradingAsCUDA(DeviceIndex = -1) { return {}; }

}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;

inline hipDeviceProp_t* getDeviceProperties(c10::DeviceIndex) {
  static hipDeviceProp_t properties;
  hipGetDeviceProperties(&properties, 0);
  return &properties;
}
inline hipDeviceProp_t* getCurrentDeviceProperties() { return getDeviceProperties(0); }
inline int warp_size() { return getCurrentDeviceProperties()->warpSize; }
inline bool is_available() { return true; }
inline int64_t getNumGPUs() { return 1; }
inline c10::Allocator* getCUDADeviceAllocator() { return CUDACachingAllocator::get(); }
template <class T> constexpr T ATenCeilDiv(T total, T part) { return (total + part - 1) / part; }

#if __has_include(<hipblas/hipblas.h>)
inline hipblasHandle_t getCurrentCUDABlasHandle() {
  static hipblasHandle_t handle;
  if (!handle) hipblasCreate(&handle);
  return handle;
}
#endif

}  // namespace at::cuda

namespace c10::hip {
using namespace c10::cuda;
}
namespace at::hip {
using namespace at::cuda;
}
