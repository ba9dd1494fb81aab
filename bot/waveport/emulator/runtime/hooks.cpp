// What instrumented code calls. Some names are a sanitizer's, but its runtime is not linked.

using namespace waveport;

namespace waveport {

template <class Word, class Change>
Word update(volatile Word* address, Atomic operation, int memory_order, Change change) {
  meet_atomic(address, sizeof(Word), memory_order);
  Word old = __atomic_load_n(address, __ATOMIC_SEQ_CST), changed;
  do changed = change(old);
  while (changed != old && !__atomic_compare_exchange_n(address, &old, changed, false,
                                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  note_atomic(address, sizeof(Word), changed != old, operation);
  return old;
}

}  // namespace waveport

extern "C" {

// No lane starts the next pass of a loop before the others have finished this one.
void waveport_loop_end() {
  if (in_kernel) block.park(WAVEPORT_THIS_FRAME, Stop::loop_end, 0, 0);
}

void waveport_read_range(void* address, size_t bytes, Site& site) { check_range(address, bytes, false, site); }
void waveport_write_range(void* address, size_t bytes, Site& site) { check_range(address, bytes, true, site); }

// A plain access in code that may count on lockstep.
struct Step : Site {
  unsigned char bytes;  // 0 for a range
  enum : unsigned char { read, write, read_after_write } action;
};

void waveport_step(void* address, size_t range_bytes, Step& step) {
  if (!in_kernel || Fiber::holds(address)) return;
  const bool writes = step.action == Step::write;
  if (is_shared(address)) {
    // A compiler may move a read above the thread's own write to another element.
    const bool is_moved = step.action == Step::read_after_write && block.thread->stop == Stop::write;
    if (writes) block.park(WAVEPORT_THIS_FRAME, Stop::write, 0, uintptr_t(address));
    else if (!is_moved) block.park_to_read(WAVEPORT_THIS_FRAME);
  }
  if (!waveport_watching) return;
  if (!step.bytes) return check_range(address, range_bytes, writes, step);
  writes ? check<true>(address, step.bytes, step) : check<false>(address, step.bytes, step);
}

void* waveport_memmove(void* to, const void* from, size_t bytes) {
  static Site source, destination;
  if (waveport_watching) check_range(from, bytes, false, source), check_range(to, bytes, true, destination);
  return memmove(to, from, bytes);
}

void* waveport_memset(void* to, int byte, size_t bytes) {
  static Site destination;
  if (waveport_watching) check_range(to, bytes, true, destination);
  return memset(to, byte, bytes);
}

struct ShiftDescription {
  const char* file;
  uint32_t line, column;
  const struct { uint16_t kind, info; } *shifted, *amount;
};

void __ubsan_handle_shift_out_of_bounds(const ShiftDescription* shift, uintptr_t, uintptr_t amount) {
  const int bits = 1 << (shift->shifted->info >> 1);
  if (!in_kernel || bits > 64 || !is_news(3, shift)) return;
  const std::string text = format("it shifts a %d-bit value by %d, which NVIDIA clamps and which is "
                                  "undefined on AMD", bits, int(amount));
  Event{"shift", text, current_line()}.log();
}

#define WAVEPORT_ACCESS_HOOKS(bytes)                                                                   \
  void waveport_read##bytes(void* address, size_t, Site& site) { check_plain<false, bytes>(address, site); } \
  void waveport_write##bytes(void* address, size_t, Site& site) { check_plain<true, bytes>(address, site); } \
  void waveport_volatile_read##bytes(void* address, size_t, Site& site) {                              \
    if (!in_kernel) return;                                                                            \
    block.park(WAVEPORT_THIS_FRAME, Stop::read, 0, uintptr_t(address));                                \
    block.note_poll(address, site.line ? site.line : &nowhere);                                        \
    if (waveport_watching) check<false, Kind::volatile_>(address, bytes, site);                        \
  }                                                                                                    \
  void waveport_volatile_write##bytes(void* address, size_t, Site& site) {                             \
    if (!in_kernel) return;                                                                            \
    block.park(WAVEPORT_THIS_FRAME, Stop::write, 0, uintptr_t(address));                               \
    block.note_progress();                                                                             \
    if (waveport_watching) check<true, Kind::volatile_>(address, bytes, site);                         \
  }
WAVEPORT_ACCESS_HOOKS(1)
WAVEPORT_ACCESS_HOOKS(2)
WAVEPORT_ACCESS_HOOKS(4)
WAVEPORT_ACCESS_HOOKS(8)
WAVEPORT_ACCESS_HOOKS(16)

// The compiler turns its own atomics, std::atomic among them, into these calls.
#define WAVEPORT_UPDATE_HOOK(bits, name, operation, result)                                          \
  uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t* address, uint##bits##_t value, \
                                              int order) {                                           \
    return update(address, Atomic::operation, order, [&]([[maybe_unused]] auto old) { return result; }); \
  }
#define WAVEPORT_SWAP_HOOK(bits, name)                                                                  \
  bool __tsan_atomic##bits##_##name(volatile uint##bits##_t* address, uint##bits##_t* seen,             \
                                    uint##bits##_t value, int order, int) {                             \
    const auto expected = *seen;                                                                        \
    *seen = update(address, Atomic::compare, order, [&](auto old) { return old == expected ? value : old; }); \
    return *seen == expected;                                                                           \
  }
#define WAVEPORT_ATOMIC_HOOKS(bits)                                                      \
  uint##bits##_t __tsan_atomic##bits##_load(volatile uint##bits##_t* address, int) {     \
    return update(address, Atomic::other, __ATOMIC_RELAXED, [](auto old) { return old; }); \
  }                                                                                      \
  WAVEPORT_UPDATE_HOOK(bits, store, exchange, value)                                     \
  WAVEPORT_UPDATE_HOOK(bits, exchange, exchange, value)                                  \
  WAVEPORT_UPDATE_HOOK(bits, fetch_add, other, old + value)                              \
  WAVEPORT_UPDATE_HOOK(bits, fetch_sub, other, old - value)                              \
  WAVEPORT_UPDATE_HOOK(bits, fetch_and, other, old & value)                              \
  WAVEPORT_UPDATE_HOOK(bits, fetch_or, other, old | value)                               \
  WAVEPORT_UPDATE_HOOK(bits, fetch_xor, other, old ^ value)                              \
  WAVEPORT_SWAP_HOOK(bits, compare_exchange_strong)                                      \
  WAVEPORT_SWAP_HOOK(bits, compare_exchange_weak)
WAVEPORT_ATOMIC_HOOKS(8)
WAVEPORT_ATOMIC_HOOKS(16)
WAVEPORT_ATOMIC_HOOKS(32)
WAVEPORT_ATOMIC_HOOKS(64)

void __tsan_atomic_thread_fence(int) { meet_memory_fence(); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
}
