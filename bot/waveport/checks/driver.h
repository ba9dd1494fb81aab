// The program around a check's launch line. Every back end builds this same file.
//
//   program run  FROM TO VALUE...    launches once, and writes the outputs and guards into TO
//   program time FROM TO VALUE...    writes TO/times, with a line of milliseconds for each sample
//
// FROM and TO hold a file for each argument, named by its position. This comes before the
// project's source, so that none of the project's macros can reach it.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#ifdef WAVEPORT_EMULATOR
#include <sys/mman.h>
#endif

#ifdef WAVEPORT_HIP_NAMES
#include <hip/hip_runtime.h>
#define WAVEPORT_API(name) hip##name
#define WAVEPORT_UNIT_COUNT hipDeviceAttributeMultiprocessorCount
#define WAVEPORT_WARP_SIZE hipDeviceAttributeWarpSize
#else
#include <cuda_runtime.h>
#define WAVEPORT_API(name) cuda##name
#define WAVEPORT_UNIT_COUNT cudaDevAttrMultiProcessorCount
#define WAVEPORT_WARP_SIZE cudaDevAttrWarpSize
#endif

void waveport_launch(int waveport_step, char** waveport_args, char** waveport_values);

// For launch lines.
inline int waveport_warp_size() {
  int lanes = 0;
  (void)WAVEPORT_API(DeviceGetAttribute)(&lanes, WAVEPORT_WARP_SIZE, 0);
  return lanes;
}
constexpr long long waveport_min(long long a, long long b) { return a < b ? a : b; }
constexpr long long waveport_max(long long a, long long b) { return a < b ? b : a; }

namespace waveport_driver {

constexpr int KERNEL_FAILED = 90, CANNOT_RUN = 91;
constexpr bool IS_OUTPUT[] = {WAVEPORT_IS_OUTPUT};
constexpr int ARGUMENTS = sizeof IS_OUTPUT, STEPS = WAVEPORT_STEPS;
constexpr size_t GUARD = WAVEPORT_GUARD_BYTES;

// Stands for a pointer whose type the kernel spells another way, such as `long long` for int64_t.
template <size_t SIZE>
struct AnyPointer {
  char* address;
  template <class T>
  operator T*() const {
    static_assert(sizeof(T) == SIZE, "the dtype of an argument is not the kernel's");
    return reinterpret_cast<T*>(address);
  }
};

inline void stop(int status, const char* what, const char* why) {
  fprintf(stderr, "\nwaveport: %s: %s\n", what, why);
  exit(status);
}

inline void require(WAVEPORT_API(Error_t) error, const char* what, int status = CANNOT_RUN) {
  if (error != WAVEPORT_API(Success)) stop(status, what, WAVEPORT_API(GetErrorString)(error));
}

inline char* allocate(size_t size) {
#ifdef WAVEPORT_EMULATOR
  // Alone in a gap of the address space, so that an access that clears the guard faults.
  constexpr size_t GAP = size_t(1) << 30, PAGE = 4096;
  const size_t pages = (size + PAGE - 1) / PAGE * PAGE, used = (size + 255) / 256 * 256;
  void* gap = mmap(nullptr, pages + 2 * GAP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (gap != MAP_FAILED && !mprotect((char*)gap + GAP, pages, PROT_READ | PROT_WRITE)) {
    return (char*)gap + GAP + pages - used;
  }
  return static_cast<char*>(aligned_alloc(256, used));
#else
  void* address = nullptr;
  require(WAVEPORT_API(Malloc)(&address, size), "Device memory cannot be allocated");
  return static_cast<char*>(address);
#endif
}

inline FILE* open_in(const char* folder, const char* name, const char* mode) {
  char path[8192];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE* file = fopen(path, mode);
  if (!file) stop(CANNOT_RUN, "A file cannot be opened", path);
  return file;
}

inline FILE* open_in(const char* folder, int argument, const char* mode) {
  char name[16];
  snprintf(name, sizeof name, "%d", argument);
  return open_in(folder, name, mode);
}

struct Buffer {
  char* device;  // starts with a guard
  size_t size;   // both guards included
};

static char staging[1 << 22];

inline Buffer load(FILE* file) {
  fseek(file, 0, SEEK_END);
  const size_t size = ftell(file);
  rewind(file);
  char* device = allocate(size);
  for (size_t done = 0, count; (count = fread(staging, 1, sizeof staging, file)); done += count) {
    require(WAVEPORT_API(Memcpy)(device + done, staging, count, WAVEPORT_API(MemcpyHostToDevice)),
            "An argument cannot be copied to the device");
  }
  fclose(file);
  return {device, size};
}

inline void save(const char* device, size_t size, FILE* file) {
  for (size_t done = 0, count; done < size; done += count) {
    count = size - done < sizeof staging ? size - done : sizeof staging;
    require(WAVEPORT_API(Memcpy)(staging, device + done, count, WAVEPORT_API(MemcpyDeviceToHost)),
            "An argument cannot be copied back", KERNEL_FAILED);
    if (fwrite(staging, 1, count, file) != count) stop(CANNOT_RUN, "An output", "no room on disk");
  }
}

inline void launch(int step, const Buffer* buffers, char** values) {
  char* pointers[ARGUMENTS];
  for (int i = 0; i < ARGUMENTS; ++i) pointers[i] = buffers[i].device + GUARD;
  waveport_launch(step, pointers, values);
  require(WAVEPORT_API(GetLastError)(), "The launch failed", KERNEL_FAILED);
}

inline void finish() {
  require(WAVEPORT_API(DeviceSynchronize)(), "The kernel failed", KERNEL_FAILED);
}

inline void run_once(const Buffer* buffers, const char* folder, char** values) {
  for (int step = 0; step < STEPS; ++step) launch(step, buffers, values);
  finish();
  for (int i = 0; i < ARGUMENTS; ++i) {
    FILE* file = open_in(folder, i, "wb");
    save(buffers[i].device, IS_OUTPUT[i] ? buffers[i].size - GUARD : GUARD, file);
    save(buffers[i].device + buffers[i].size - GUARD, GUARD, file);
    fclose(file);
  }
}

#ifndef WAVEPORT_EMULATOR  // emulation has no timings

constexpr size_t FLUSH_BYTES = size_t(512) << 20;  // twice MI300X's last cache
constexpr int LEAST_WARM_UPS = 3, LEAST_SAMPLES = 5, MOST_WARM_UPS = 200, MOST_SAMPLES = 100;
constexpr float WARM_UP_MS = 50, SAMPLING_MS = 100;

class Stopwatch {
 public:
  Stopwatch(const Buffer* buffers, char** values) : buffers_(buffers), values_(values) {
    for (auto& event : events_) require(WAVEPORT_API(EventCreate)(&event), "No device event");
    for (int i = 0; i < ARGUMENTS; ++i) {
      pristine_[i] = allocate(buffers[i].size);
      copy(pristine_[i], buffers[i].device, buffers[i].size);
    }
  }

  // Launches on fresh arguments and a cold cache. Returns the milliseconds of all the steps.
  float sample() {
    for (int i = 0; i < ARGUMENTS; ++i) copy(buffers_[i].device, pristine_[i], buffers_[i].size);
    // While the device is busy with this the launches queue up, which hides their latency.
    require(WAVEPORT_API(MemsetAsync)(flush_, 0, FLUSH_BYTES, 0), "The cache cannot be flushed");
    record(0);
    for (int step = 0; step < STEPS; ++step) {
      launch(step, buffers_, values_);
      record(step + 1);
    }
    finish();
    record(STEPS + 1);  // after whatever ran on a stream that the other events did not wait for
    finish();
    return between(0, STEPS);
  }

  float between(int first, int last) const {
    float ms = 0;
    require(WAVEPORT_API(EventElapsedTime)(&ms, events_[first], events_[last]), "No device time");
    return ms;
  }

 private:
  static void copy(char* to, const char* from, size_t size) {
    require(WAVEPORT_API(Memcpy)(to, from, size, WAVEPORT_API(MemcpyDeviceToDevice)),
            "An argument cannot be restored");
  }

  void record(int event) {
    require(WAVEPORT_API(EventRecord)(events_[event], 0), "The kernel failed", KERNEL_FAILED);
  }

  const Buffer* buffers_;
  char** values_;
  char* flush_ = allocate(FLUSH_BYTES);
  char* pristine_[ARGUMENTS];
  WAVEPORT_API(Event_t) events_[STEPS + 2];
};

inline void take_samples(const Buffer* buffers, const char* folder, char** values) {
  Stopwatch stopwatch(buffers, values);
  float ms = 0;
  for (int n = 0; n < LEAST_WARM_UPS || (ms < WARM_UP_MS && n < MOST_WARM_UPS); ++n) {
    ms += stopwatch.sample();
  }
  int units = 0;
  require(WAVEPORT_API(DeviceGetAttribute)(&units, WAVEPORT_UNIT_COUNT, 0), "No device size");
  FILE* file = open_in(folder, "times", "w");
  fprintf(file, "%d\n", units);
  ms = 0;
  for (int n = 0; n < LEAST_SAMPLES || (ms < SAMPLING_MS && n < MOST_SAMPLES); ++n) {
    ms += stopwatch.sample();
    for (int i = 0; i <= STEPS; ++i) fprintf(file, "%.9g ", stopwatch.between(i, i + 1));
    fputc('\n', file);
  }
  fclose(file);
}

#endif

}  // namespace waveport_driver

int main(int count, char** words) {
  using namespace waveport_driver;
  prctl(PR_SET_PDEATHSIG, 9);  // a kernel that hangs must not outlive a run that is killed
  if (count < 4) stop(CANNOT_RUN, "Usage", "program run|time FROM TO VALUE...");
  int devices = 0;
  require(WAVEPORT_API(GetDeviceCount)(&devices), "The runtime finds no GPU");
  if (!devices) stop(CANNOT_RUN, "The runtime finds no GPU", "it counts 0 devices");
  Buffer buffers[ARGUMENTS];
  for (int i = 0; i < ARGUMENTS; ++i) buffers[i] = load(open_in(words[2], i, "rb"));
#ifdef WAVEPORT_EMULATOR
  const struct { const char* name; size_t element_bytes; } described[] = {WAVEPORT_ARGUMENTS};
  for (int i = 0; i < ARGUMENTS; ++i) {
    waveport::adopt(buffers[i].device + GUARD, buffers[i].size - 2 * GUARD, GUARD, described[i].name,
                    described[i].element_bytes);
  }
  // In a file, as a sandbox may not pass the environment on.
  FILE* settings = open_in(words[3], "settings", "r");
  for (char line[8192]; fgets(line, sizeof line, settings);) putenv(strndup(line, strlen(line) - 1));
#endif
  if (!strcmp(words[1], "run")) run_once(buffers, words[3], words + 4);
#ifndef WAVEPORT_EMULATOR
  if (!strcmp(words[1], "time")) take_samples(buffers, words[3], words + 4);
#endif
  return 0;
}
