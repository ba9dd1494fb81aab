// What instrumented code calls. The names are ThreadSanitizer's, but its runtime is not linked.

using waveport::block;
using waveport::in_kernel;
using waveport::Stop;

namespace waveport {

template <class Word, class Change> Word update(volatile Word* address, bool locks, Change change) {
  meet_atomic(address);
  Word old = __atomic_load_n(address, __ATOMIC_SEQ_CST), changed;
  do changed = change(old);
  while (changed != old && !__atomic_compare_exchange_n(address, &old, changed, false,
                                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  note_atomic(address, changed != old, locks);
  return old;
}

}  // namespace waveport

extern "C" {

// No lane starts the next pass of a loop before the others have finished this one.
void waveport_loop_end() {
  if (in_kernel) block.park(WAVEPORT_THIS_FRAME, Stop::loop_end, 0, 0);
}

// Only in code that may count on lockstep.
void waveport_plain_read(void* address) {
  if (in_kernel && waveport::is_shared(address)) block.park_to_read(WAVEPORT_THIS_FRAME);
}

void waveport_plain_write(void* address) {
  if (in_kernel && waveport::is_shared(address))
    block.park(WAVEPORT_THIS_FRAME, Stop::write, 0, uintptr_t(address));
}

#define WAVEPORT_ACCESS_HOOKS(bytes)                                     \
  void __tsan_volatile_read##bytes(void* address) {                      \
    if (!in_kernel) return;                                              \
    block.park(WAVEPORT_THIS_FRAME, Stop::read, 0, uintptr_t(address));  \
    block.note_poll(address);                                            \
  }                                                                      \
  void __tsan_volatile_write##bytes(void* address) {                     \
    if (!in_kernel) return;                                              \
    block.park(WAVEPORT_THIS_FRAME, Stop::write, 0, uintptr_t(address)); \
    block.note_progress();                                               \
  }
WAVEPORT_ACCESS_HOOKS(1)
WAVEPORT_ACCESS_HOOKS(2)
WAVEPORT_ACCESS_HOOKS(4)
WAVEPORT_ACCESS_HOOKS(8)
WAVEPORT_ACCESS_HOOKS(16)

// The compiler turns its own atomics, std::atomic among them, into these calls.
#define WAVEPORT_UPDATE_HOOK(bits, name, locks, result)                                     \
  uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t* address,             \
                                              uint##bits##_t value, int) {                  \
    return waveport::update(address, locks, [&]([[maybe_unused]] auto old) { return result; }); \
  }
#define WAVEPORT_SWAP_HOOK(bits, name)                                                       \
  bool __tsan_atomic##bits##_##name(volatile uint##bits##_t* address, uint##bits##_t* seen,  \
                                    uint##bits##_t value, int, int) {                        \
    const auto expected = *seen;                                                             \
    *seen = waveport::update(address, true,                                                  \
                             [&](auto old) { return old == expected ? value : old; });       \
    return *seen == expected;                                                                \
  }
#define WAVEPORT_ATOMIC_HOOKS(bits)                           \
  WAVEPORT_UPDATE_HOOK(bits, load, false, ((void)value, old)) \
  WAVEPORT_UPDATE_HOOK(bits, store, false, value)             \
  WAVEPORT_UPDATE_HOOK(bits, exchange, true, value)           \
  WAVEPORT_UPDATE_HOOK(bits, fetch_add, false, old + value)   \
  WAVEPORT_UPDATE_HOOK(bits, fetch_sub, false, old - value)   \
  WAVEPORT_UPDATE_HOOK(bits, fetch_and, false, old & value)   \
  WAVEPORT_UPDATE_HOOK(bits, fetch_or, false, old | value)    \
  WAVEPORT_UPDATE_HOOK(bits, fetch_xor, false, old ^ value)   \
  WAVEPORT_SWAP_HOOK(bits, compare_exchange_strong)           \
  WAVEPORT_SWAP_HOOK(bits, compare_exchange_weak)
WAVEPORT_ATOMIC_HOOKS(8)
WAVEPORT_ATOMIC_HOOKS(16)
WAVEPORT_ATOMIC_HOOKS(32)
WAVEPORT_ATOMIC_HOOKS(64)

void __tsan_atomic_thread_fence(int) {}
void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
}
