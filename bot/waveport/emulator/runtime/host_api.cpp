// Memory, errors and the properties of the one device.

static hipError_t fail(hipError_t error) { return waveport::last_error = error; }

hipError_t hipPeekAtLastError() { return waveport::last_error; }

hipError_t hipGetLastError() {
  const hipError_t error = waveport::last_error;
  waveport::last_error = hipSuccess;
  return error;
}

const char* hipGetErrorName(hipError_t error) {
#define WAVEPORT_NAME(name, number) \
  if (error == name) return #name;
  WAVEPORT_ERRORS(WAVEPORT_NAME)
  return "hipErrorUnknown";
}

const char* hipGetErrorString(hipError_t error) {
  if (error == hipErrorInvalidConfiguration && *waveport::refusal) return waveport::refusal;
  return error == hipSuccess ? "no error" : hipGetErrorName(error);
}

hipError_t hipSetDevice(int device) { return device ? fail(hipErrorInvalidDevice) : hipSuccess; }

// What the target leaves open is as on an MI300X, or on an A100.
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const bool amd = waveport::target.amd();
  hipDeviceProp_t& own = *properties = {};
  strcpy(own.name, "waveport CPU emulator");
  const char* architecture = waveport::target.architecture;
  const size_t shared = waveport::target.shared_limit;
  strcpy(own.gcnArchName, architecture);
  if (waveport::target.wave == 64) strcat(own.gcnArchName, ":sramecc+:xnack-");
  own.warpSize = waveport::target.wave;
  // gfx942 is 9.4, and gfx1100 is 11.0. The last digit may be a letter, as in gfx90a.
  const int version = amd ? strtol(architecture + 3, nullptr, 16) >> 4 : 0x80;
  own.major = (version >> 8) * 10 + (version >> 4 & 15);
  own.minor = version & 15;
  own.multiProcessorCount = amd ? 304 : 108;
  own.totalGlobalMem = size_t(amd ? 192 : 80) << 30;
  own.totalConstMem = 64 << 10;
  own.l2CacheSize = (amd ? 4 : 40) << 20;
  own.sharedMemPerBlock = amd ? shared : 48 << 10;
  own.sharedMemPerBlockOptin = amd ? shared : 163 << 10;
  own.sharedMemPerMultiprocessor = own.maxSharedMemoryPerMultiProcessor = amd ? shared : 164 << 10;
  own.regsPerBlock = own.regsPerMultiprocessor = 65536;
  own.maxThreadsPerBlock = own.maxThreadsDim[0] = own.maxThreadsDim[1] = 1024;
  own.maxThreadsDim[2] = amd ? 1024 : 64;
  own.maxGridSize[0] = INT32_MAX;
  own.maxGridSize[1] = own.maxGridSize[2] = 65535;
  own.maxThreadsPerMultiProcessor = 2048;
  own.maxBlocksPerMultiProcessor = 32;
  own.managedMemory = own.unifiedAddressing = own.canMapHostMemory = 1;
  return hipSetDevice(device);
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  hipDeviceProp_t own;
  if (const hipError_t error = hipGetDeviceProperties(&own, device)) return error;
#define WAVEPORT_FIELD(name, field) \
  if (attribute == hipDeviceAttribute##name) return waveport::answer(value, own.field);
  WAVEPORT_ATTRIBUTES(WAVEPORT_FIELD)
  return fail(hipErrorInvalidValue);
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  hipDeviceProp_t own;
  hipGetDeviceProperties(&own, 0);
  *free = *total = own.totalGlobalMem;
  return hipSuccess;
}

hipError_t hipMalloc(void** memory, size_t bytes) {
  *memory = nullptr;
  if (!bytes) return hipSuccess;
  size_t free, total;
  hipMemGetInfo(&free, &total);
  if (bytes > free) return fail(hipErrorOutOfMemory);
  // Most of a margin is never touched, so it takes only addresses.
  const size_t margin = std::clamp<size_t>(bytes / 256 * 1024, 4096, 1 << 20);
  char* start = static_cast<char*>(aligned_alloc(256, (bytes / 256 + 1) * 256 + 2 * margin));
  if (!start) not_emulated("its buffers exceed the memory that the emulator may use");
  const std::lock_guard only_caller(device_lock);
  const Region& region = *regions().add(
      {start + margin, bytes, margin, Region::allocated, true, "a device allocation"});
  poison(region.start, bytes);
  poison_margins(region, poisoned_margin);
  *memory = region.start;
  return hipSuccess;
}

static bool release_region(void* memory, Region::Space space) {
  const std::lock_guard only_caller(device_lock);
  Region* region = regions().around(memory);
  if (!region || region->start != memory || region->space != space) return false;
  if (space == Region::allocated) free(region->start - region->margin);
  regions().remove(region);
  return true;
}

hipError_t hipFree(void* memory) {
  return !memory || release_region(memory, Region::allocated) ? hipSuccess : fail(hipErrorInvalidValue);
}

void waveport::adopt(void* memory, size_t bytes, size_t margin, const char* name, size_t element_bytes) {
  const std::lock_guard only_caller(device_lock);
  regions().add({(char*)memory, bytes, margin, Region::registered, false, name, element_bytes});
}

hipError_t hipHostRegister(void* memory, size_t bytes, unsigned) {
  const std::lock_guard only_caller(device_lock);
  if (!regions().around(memory)) adopt(memory, bytes, 0, "registered host memory", 0);
  return hipSuccess;
}

hipError_t hipHostUnregister(void* memory) {
  release_region(memory, Region::registered);
  return hipSuccess;
}

// What a kernel allocates is device memory, and so is what Thrust's serial back end does for it.
extern "C" void* waveport_device_malloc(size_t bytes) {
  void* memory;
  hipMalloc(&memory, bytes ? bytes : 1);
  return memory;
}
extern "C" void* waveport_malloc(size_t bytes) {
  return Fiber::holds(WAVEPORT_THIS_FRAME) ? waveport_device_malloc(bytes) : malloc(bytes);
}
extern "C" void* waveport_new(size_t bytes) {
  return Fiber::holds(WAVEPORT_THIS_FRAME) ? waveport_device_malloc(bytes) : operator new(bytes);
}
extern "C" void waveport_free(void* memory) {
  Fiber::holds(WAVEPORT_THIS_FRAME) ? (void)hipFree(memory) : free(memory);
}
extern "C" void waveport_delete(void* memory) {
  Fiber::holds(WAVEPORT_THIS_FRAME) ? (void)hipFree(memory) : operator delete(memory);
}

static void check_copy(const void* memory, size_t bytes, bool writes) {
  const std::lock_guard only_caller(device_lock);
  Region* region = regions().around(memory);
  if (!region || region->space != Region::allocated) return;
  if (!region->holds(memory, bytes))
    fault(describe_overrun(*region, (const char*)memory, bytes, writes ? "copied or set" : "copied"));
  if (writes) region->poisoned = false;
}

hipError_t hipMemset(void* memory, int byte, size_t bytes) {
  if (!bytes) return hipSuccess;
  if (!memory) return fail(hipErrorInvalidValue);
  check_copy(memory, bytes, true);
  memset(memory, byte, bytes);
  return hipSuccess;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind) {
  if (!bytes) return hipSuccess;
  if (!to || !from) return fail(hipErrorInvalidValue);
  check_copy(from, bytes, false);
  check_copy(to, bytes, true);
  memmove(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind) {
  if (width > to_pitch || width > from_pitch) return fail(hipErrorInvalidValue);
  for (size_t row = 0; row < height; ++row)
    hipMemcpy((char*)to + row * to_pitch, (const char*)from + row * from_pitch, width, hipMemcpyDefault);
  return hipSuccess;
}

hipError_t waveport::set_function_attribute(hipFuncAttribute attribute, int value) {
  const bool too_large =
      attribute == hipFuncAttributeMaxDynamicSharedMemorySize && size_t(value) > target.shared_limit;
  return too_large ? fail(hipErrorInvalidValue) : hipSuccess;
}

int waveport::resident_blocks(int threads, size_t shared_bytes) {
  const int by_threads = 2048 / (threads > 64 ? threads : 64);
  const int by_memory = target.shared_limit / (shared_bytes ? shared_bytes : 1);
  return by_threads < by_memory ? by_threads : by_memory;
}
