// Checks a launch against the device's limits, then runs its blocks one after another.
#include <waveport/host_api.h>

namespace waveport {

static hipError_t last_error;
static char refusal[256];

// Reported at once, because many launchers never ask for the error.
__attribute__((format(printf, 1, 2))) static bool refuse(const char* format, ...) {
  const int prefix = snprintf(refusal, sizeof refusal, "the launch was refused: ");
  va_list values;
  va_start(values, format);
  vsnprintf(refusal + prefix, sizeof refusal - prefix, format, values);
  va_end(values);
  last_error = hipErrorInvalidConfiguration;
  report("refused", refusal, false);
  return false;
}

static bool fits_shared(size_t bytes) {
  return bytes <= target.shared_limit ||
         refuse("%zu bytes of shared memory exceed the limit of %zu", bytes, target.shared_limit);
}

static bool fits_grid(unsigned blocks, unsigned threads, char axis) {
  if (target.amd())
    return uint64_t(blocks) * threads <= UINT32_MAX ||
           refuse("%u blocks of %u threads along %c reach 2^32 threads", blocks, threads, axis);
  const unsigned limit = axis == 'x' ? INT32_MAX : 65535;
  return blocks <= limit || refuse("%u blocks along %c exceed the limit of %u", blocks, axis, limit);
}

static bool fits(dim3 grid, dim3 size, size_t shared_bytes) {
  const double threads = double(size.x) * size.y * size.z;
  if (!threads || !grid.x || !grid.y || !grid.z) return refuse("its grid or block is empty");
  if (threads > Block::max_threads)
    return refuse("a block of %.0f threads exceeds the limit of %d", threads, Block::max_threads);
  if (!target.amd() && size.z > 64)
    return refuse("%u threads along z exceed the limit of 64", size.z);
  return fits_shared(shared_bytes) && fits_grid(grid.x, size.x, 'x') &&
         fits_grid(grid.y, size.y, 'y') && fits_grid(grid.z, size.z, 'z');
}

void Launch::run(void (*thread)(void*), void* closure) const {
  if (in_kernel) not_emulated("a kernel launches another kernel");
  if (!fits(grid, block, shared_bytes)) return;
  [[maybe_unused]] static const bool catching = (catch_signals(), true);
  // A host that goes on launching may never stop, so that is no progress.
  static long launches;
  const bool counts_as_progress = ++launches <= 1000;
  gridDim = grid;
  blockDim = block;
  waveport::block.prepare(block, thread, closure);
  for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z)
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y)
      for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
        shared_memory.begin_block(shared_bytes);
        const bool finished = waveport::block.run();
        shared_memory.end_block();
        if (waveport::block.waited) {
          if (finished || last_error) refuse_to_wait();
          continue;
        }
        if (!finished) return;
        if (counts_as_progress) block_finished = true;
      }
}

void require_bounds(long long threads, long long, long long) {
  const unsigned launched = blockDim.x * blockDim.y * blockDim.z;
  if (!in_kernel || threads <= 0 || launched <= threads) return;
  refuse("a block of %u threads exceeds the kernel's __launch_bounds__ of %lld", launched, threads);
  block.abandon();
}

void claim_shared(const volatile void* data) {
  auto* variable = reinterpret_cast<SharedVariable*>(uintptr_t(data) - SharedVariable::offset);
  if (variable->claimed) return;
  require_kernel();
  shared_memory.claim(variable);
  if (!fits_shared(shared_memory.used())) block.abandon();
}

// Stands for a kernel that the host pass has and the device pass lacks.
extern "C" void waveport_no_kernel() {
  fault("the host launched a kernel that the device pass did not build, as happens when a macro of "
        "the device pass chooses a template argument");
}

long long ticks() { return clock_ticks += 1000; }

}  // namespace waveport
