// What the device of device.cpp asks of the emulator.
#include <waveport/host.h>

#include <string>

extern "C" void* waveport_allocate(size_t bytes) {
  void* memory;
  if (hipMalloc(&memory, bytes)) hipGetLastError();
  return memory;
}

extern "C" void waveport_release(void* memory) { hipFree(memory); }

// As JSON, under the names that torch gives them.
extern "C" const char* waveport_device_properties() {
  hipDeviceProp_t own;
  hipGetDeviceProperties(&own, 0);
  static std::string json;
  json = std::string(R"({"name": ")") + own.name + R"(", "gcnArchName": ")" + own.gcnArchName + '"';
  const std::pair<const char*, size_t> numbers[] = {
      {"major", own.major},
      {"minor", own.minor},
      {"warp_size", own.warpSize},
      {"total_memory", own.totalGlobalMem},
      {"multi_processor_count", own.multiProcessorCount},
      {"max_threads_per_block", own.maxThreadsPerBlock},
      {"max_threads_per_multi_processor", own.maxThreadsPerMultiProcessor},
      {"regs_per_multiprocessor", own.regsPerMultiprocessor},
      {"shared_memory_per_block", own.sharedMemPerBlock},
      {"shared_memory_per_block_optin", own.sharedMemPerBlockOptin},
      {"shared_memory_per_multiprocessor", own.sharedMemPerMultiprocessor},
      {"L2_cache_size", own.l2CacheSize},
      {"is_integrated", 0},
      {"is_multi_gpu_board", 0}};
  for (auto [name, number] : numbers) json += ", \"" + (name + ("\": " + std::to_string(number)));
  return (json += '}').c_str();
}
