// What the emulator's runtime offers to the headers, which spell CUDA and HIP in its terms.
#pragma once
#include <stddef.h>
#include <stdint.h>

// One step of a lane: the compiler puts no place to pause inside it.
#define WAVEPORT_STEP __attribute__((no_sanitize("thread", "shift-exponent"), no_sanitize_coverage))
// A template, so that it costs nothing until used and a project's own function of that name wins.
#define WAVEPORT_BUILTIN template <class = void> WAVEPORT_STEP inline

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// g++ does not instrument the read of a constant.
#ifdef WAVEPORT_RUNTIME
#define WAVEPORT_READ_ONLY
#else
#define WAVEPORT_READ_ONLY const
#endif
extern WAVEPORT_READ_ONLY uint3 threadIdx, blockIdx;
extern WAVEPORT_READ_ONLY dim3 blockDim, gridDim;

namespace waveport {

using Lanes = unsigned long long;  // a bit per lane

struct Target {
  int wave;
  const char* architecture;  // AMD's name for it; empty for NVIDIA's GPU
  size_t shared_limit;

  constexpr bool amd() const { return *architecture; }
};
extern const Target target;
extern WAVEPORT_READ_ONLY unsigned lane, thread_rank;

// The first argument of a *_sync function. `bytes` is 0 for a function that takes none.
struct Mask {
  Lanes lanes;
  size_t bytes;
};

struct Vote {
  Lanes present, ayes;
};

struct Tally {
  int present, ayes;
};

enum class Shuffle { index, up, down, butterfly };
enum class Atomic { other, exchange, compare };
enum class Scope : unsigned char { block, device };
enum class Rounding { nearest, zero, up, down };

// Lanes wait for each other in the functions named meet_*. The build relies on that prefix.
void meet_shuffle(Mask, void* value, size_t bytes, Shuffle, int operand, int width);
Vote meet_vote(Mask, bool aye);
Lanes meet_gather(Mask, uint64_t value, uint64_t* values_by_lane);
Tally meet_block(bool aye);
void meet_fence(Mask);  // orders the accesses of the lanes that meet
void meet_memory_fence(Scope = Scope::device);
void meet_atomic(const volatile void* address, size_t bytes, int memory_order = __ATOMIC_RELAXED);
void note_atomic(const volatile void* address, size_t bytes, bool changed, Atomic);
void note_block_scope();

// Lets kernels use memory that hipMalloc did not give.
void adopt(void* memory, size_t bytes, size_t margin, const char* name, size_t element_bytes);

void* static_shared(size_t bytes, size_t alignment, const char* name, bool in_function);
void claim_shared(const volatile void* variable);
void* dynamic_shared();
bool is_shared(const volatile void* address);

struct Launch {
  dim3 grid, block;
  size_t shared_bytes;
  Launch(dim3 grid, dim3 block, size_t shared_bytes = 0, const void* /* stream */ = nullptr)
      : grid(grid), block(block), shared_bytes(shared_bytes) {}
  void run(void (*thread)(void*), void* closure) const;

  template <class Thread> void operator()(Thread thread) const { run(call<Thread>, &thread); }
  template <class Thread> WAVEPORT_STEP static void call(void* thread) { (*(Thread*)thread)(); }
};

void require_bounds(long long threads, long long = 0, long long = 0);

[[noreturn]] void not_emulated(const char* what);
[[noreturn]] void not_built(const char* why);
[[noreturn]] void trap();
long long ticks();

// A floating-point format narrower than float.
struct Format {
  enum Specials : unsigned char { ieee, nan_only, unsigned_zero };
  unsigned char exponent_bits, fraction_bits;
  Specials specials;
};
constexpr Format float16{5, 10, Format::ieee}, bfloat16{8, 7, Format::ieee};
constexpr Format e4m3{4, 3, Format::nan_only}, e5m2{5, 2, Format::ieee};
constexpr Format e4m3_fnuz{4, 3, Format::unsigned_zero}, e5m2_fnuz{5, 2, Format::unsigned_zero};

float widen(unsigned bits, Format);
unsigned narrow(double value, Format, Rounding = Rounding::nearest, bool saturate = false);

}  // namespace waveport

extern "C" {
void waveport_enter_kernel(const char* name, unsigned traits, const char* blocks, const char* end);
// The linker's bounds of the table of basic blocks that assembly.py writes.
[[gnu::weak, gnu::visibility("hidden")]] extern const char __start_waveport_blocks[], __stop_waveport_blocks[];
}
