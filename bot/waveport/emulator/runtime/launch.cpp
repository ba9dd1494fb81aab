// Checks a launch against the device's limits, then runs its blocks one after another.
#include <waveport/host_api.h>

#include <mutex>

namespace waveport {

static std::recursive_mutex device_lock;  // the host may have threads
static hipError_t last_error;
static char refusal[256];
static constexpr size_t poisoned_margin = 256;

// Reported at once, because many launchers never ask for the error.
__attribute__((format(printf, 1, 2))) static bool refuse(const char* format, ...) {
  const int prefix = snprintf(refusal, sizeof refusal, "the launch was refused: ");
  va_list values;
  va_start(values, format);
  vsnprintf(refusal + prefix, sizeof refusal - prefix, format, values);
  va_end(values);
  last_error = hipErrorInvalidConfiguration;
  Event{"refused", refusal}.announce();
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

static void start_device() {
  settings.read();
  catch_signals();
  if (logs_lines()) atexit(waveport_log_lines);
}

static void run_blocks(dim3 grid) {
  // A host that goes on launching may never stop, so that is no progress.
  static long launches;
  const bool counts_as_progress = ++launches <= 1000, reversed = settings.blocks_reversed;
  for (unsigned z = 0; z < grid.z; ++z)
    for (unsigned y = 0; y < grid.y; ++y)
      for (unsigned x = 0; x < grid.x; ++x) {
        blockIdx = reversed ? uint3{grid.x - x - 1, grid.y - y - 1, grid.z - z - 1} : uint3{x, y, z};
        block.is_last = x + 1 == grid.x && y + 1 == grid.y && z + 1 == grid.z;
        shared_memory.begin_block();
        const bool finished = block.run();
        shared_memory.end_block();
        if (block.waited) {
          if (finished || last_error) refuse_to_wait();
          continue;
        }
        if (!finished) return;
        if (counts_as_progress) block_finished = true;
      }
}

static void check_margins() {
  regions().each([](const Region& region) {
    if (region.space == Region::allocated && !is_margin_intact(region, poisoned_margin))
      fault(format("a kernel wrote outside %s, which has %zu bytes", region.name, region.bytes));
  });
}

void Launch::run(void (*thread)(void*), void* closure) const {
  if (in_kernel && Fiber::holds(WAVEPORT_THIS_FRAME)) not_emulated("a kernel launches another kernel");
  const std::lock_guard only_launch(device_lock);
  [[maybe_unused]] static const bool started = (start_device(), true);
  if (!fits(grid, block, shared_bytes)) return;
  const double threads = double(grid.x) * grid.y * grid.z * block.x * block.y * block.z;
  if (threads > settings.most_threads)
    not_emulated(format("a launch of %.0f threads exceeds the limit of %.0f", threads, settings.most_threads).c_str());
  gridDim = grid;
  blockDim = block;
  waveport::block.prepare(block, thread, closure);
  shared_memory.begin_launch(shared_bytes);
  order.begin_launch();
  kernel_traits = {};
  kernel_return_address = 0;
  waveport_kernel_unknown = true;
  waveport_watching = unwatched_after >= 0;
  run_blocks(grid);
  if (!waveport_watching) check_margins();
  waveport_watching = waveport_kernel_unknown = false;
}

// Called by the first thread of each launch.
extern "C" void waveport_enter_kernel(const char* name, unsigned traits, const char* blocks,
                                      const char* blocks_end) {
  if (!in_kernel || !std::exchange(waveport_kernel_unknown, false)) return;
  kernel_traits = {bool(traits & 1), bool(traits & 2), bool(traits & 4)};
  kernel_return_address = WAVEPORT_THIS_FRAME->caller->return_address;
  lasting<BlockTables>().insert({blocks, blocks_end});
  if (Line* line = current_line(); is_news(0, line, name)) Event{"kernel", name, line}.log();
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
