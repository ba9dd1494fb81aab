// Checks each access of a kernel: where it lies, how it is aligned, and whether it races.

// Instrumented code calls a hook only while its flag is set.
extern "C" {
bool waveport_watching, waveport_kernel_unknown;
}

namespace waveport {

// An access in the code, as assembly.py writes it.
struct Site {
  Region* region;  // the one that it last used
  Line* line;      // null outside the project's code
  uint64_t stamp;  // its line's number, placed as in an Access
};

// With no search for races, the other checks end after this many accesses.
static long unwatched_after = 1 << 20;
static uintptr_t kernel_return_address;

// The launch copies its arguments from the host's stack, on the thread's fiber.
static bool has_entered_kernel() {
  for (auto* frame = WAVEPORT_THIS_FRAME; Fiber::holds(frame); frame = frame->caller)
    if (frame->return_address == kernel_return_address) return frame->return_address;
  return false;
}

// The system copies from the address, and says so if it cannot.
static bool is_readable(const char* address) {
  int ends[2];
  return !pipe(ends) && write(ends[1], address, 1) == 1;
}

// Null for an access that needs no further check.
__attribute__((noinline)) static Region* locate(const char* address, size_t size, bool writes) {
  Region* region = regions().around(address);
  if (!region && !has_entered_kernel()) return nullptr;
  if (!region && shared_memory.is_dynamic(address)) region = shared_memory.dynamic()->region;
  if (!region) region = regions().of_variables(address);
  const char* verb = writes ? "wrote" : "read";
  if (!region) {
    if (settings.host_pointers) return nullptr;
    fault(format(is_readable(address) ? "it %s through a host pointer, or one that was freed"
                                      : "it %s at an invalid address", verb), current_line());
  }
  if (!region->holds(address, size)) {
    Line* line = current_line();
    // A GPU answers such a read with anything, and shipped kernels discard the answer.
    const bool is_survived = region->space == Region::shared && !writes;
    if (!is_survived) fault(describe_overrun(*region, address, size, verb), line);
    if (is_news(1, line)) Event{"stray-read", describe_overrun(*region, address, size, verb), line}.log();
    return nullptr;
  }
  return region;
}

__attribute__((noinline)) static void check_alignment(const char* address, size_t size, bool writes) {
  // g++ treats any 16 bytes that are aligned to 8 as it treats a float4.
  if (size == 16 && uintptr_t(address) % 8 == 0 && !kernel_traits.has_wide_vectors) return;
  fault(format("it %s %zu bytes at a misaligned address, %zu bytes past a multiple of %zu",
               writes ? "wrote" : "read", size, uintptr_t(address) % size, size), current_line());
}

__attribute__((noinline)) static void note_unwritten(const Region& region, const char* address,
                                                     size_t size, const Line* line) {
  if (!is_poison(region, address, size) || !is_news(2, line = line ? line : current_line())) return;
  Event{"unwritten-read", format("it read a part of %s that nothing had written", region.name), line}.log();
}

// The value came from a lane that is not with this one, and the compiler may put that lane last.
__attribute__((noinline)) static void check_wait(Access write, const Line* line) {
  const bool is_apart = !(block.wave->active & only(write.thread() % target.wave));
  if (target.amd() && write.time >= order.barrier_time && order.is_in_own_wave(write) && is_apart &&
      !order.is_past_a_warp_barrier(write))
    refuse_wait_within_wave(line);
}

static bool may_be_unwritten(const Region& region, const History& history) {
  return region.poisoned && history.write.time < (region.space == Region::shared ? order.block_time : 1);
}

template <bool writes, Kind kind>
inline void record(Region& region, size_t offset, size_t size, Access own, uint32_t horizon) {
  History& history = region.words[offset / 4];
  const char* word = region.start + offset / 4 * 4;
  own.who |= ((1 << size) - 1) << (offset % 4 + Access::bytes_shift);
  const bool polls = kind >= Kind::atomic || (kind == Kind::volatile_ && !writes);
  if (polls) order.acquire(history.write.time);
  if (!order.is_plainly_past(history.write, horizon)) {
    if (kind != Kind::plain && kind != Kind::swap && !writes && races.line(own)->waits)
      check_wait(history.write, races.line(own));
    races.examine(region, word, history.write, true, own, writes);
  }
  if (kind != Kind::plain && region.space != Region::shared) order.note_flag(word, polls, writes);
  if (!writes && may_be_unwritten(region, history))
    note_unwritten(region, region.start + offset, size, races.line(own));
  const bool first_is_past = order.is_plainly_past(history.read, horizon);
  if (!first_is_past && (writes || history.read.displaced))
    races.examine(region, word, history.read, history.read.displaced, own, writes);
  if (!writes) {
    (first_is_past ? history.read : history.other_read) = own;
    return;
  }
  if (!order.is_plainly_past(history.other_read, horizon))
    races.examine(region, word, history.other_read, false, own, true);
  const Access last = history.write;
  const bool is_covered = !(last.bytes() & ~own.bytes()) && (kind < Kind::atomic || last.kind() != Kind::plain);
  if (!is_covered && last.time >= horizon && (first_is_past || !history.read.displaced))
    (history.read = last).displaced = true;
  history.write = own;
}

__attribute__((noinline)) static bool begin_history(Region& region) {
  if (!settings.races && --unwatched_after < 0) waveport_watching = false;
  if (!settings.races || region.space == Region::constants) return false;
  region.words = static_cast<History*>(calloc(region.bytes / 4 + 1, sizeof(History)));
  if (!region.words) not_emulated("there is no memory left to look for races: set `races = false`");
  region.horizon = region.space == Region::shared ? &order.barrier_time : &order.launch_time;
  for (int power = 0; power < 5; ++power)
    region.watched_bytes[power] = uintptr_t(region.start) % 16 ? 0 : region.bytes >> power << power;
  return true;
}

// The usual access, which needs only to be noted: it has nothing to conflict with.
template <bool writes, size_t size>
__attribute__((always_inline)) inline bool record_quickly(const void* address, const Site& site) {
  const Region* region = site.region;
  if (!region || !site.stamp) return false;
  const size_t offset = (const char*)address - region->start;
  if (offset >= region->watched_bytes[__builtin_ctz(size)] || offset % size) return false;
  const uint32_t horizon = *region->horizon;
  const uint64_t bytes = size < 4 ? ((1 << size) - 1) << offset % 4 : 15;
  const uint64_t own = site.stamp | (thread_rank | bytes << Access::bytes_shift) << 32 | order.now;
  History* history = region->words + offset / 4;
  for (History* word = history; word != history + (size + 3) / 4; ++word) {
    if (!order.is_plainly_past(word->write, horizon)) return false;
    const bool first_is_past = order.is_plainly_past(word->read, horizon);
    if (writes) {
      if (!first_is_past || !order.is_plainly_past(word->other_read, horizon)) return false;
      if (races.is_unsettled()) return false;
      const bool goes_on = size < 4 && word->write.time == order.now;  // with the same thread's bytes
      const uint64_t joined = own | uint64_t(goes_on ? word->write.bytes() : 0) << (32 + Access::bytes_shift);
      memcpy(&word->write, &joined, sizeof own);
    } else {
      if (may_be_unwritten(*region, *word) || (!first_is_past && word->read.displaced)) return false;
      memcpy(first_is_past ? &word->read : &word->other_read, &own, sizeof own);
    }
  }
  return true;
}

// `aligned`: the size is a power of two, and the type is aligned to it.
template <bool writes, Kind kind = Kind::plain, bool aligned = true>
__attribute__((noinline)) void check(const volatile void* pointer, size_t size, Site& site) {
  if (Fiber::holds(pointer)) return;
  const char* address = (const char*)pointer;
  Region* region = site.region;
  if (__builtin_expect(!region || !region->holds(address, size), 0) &&
      !(region = site.region = locate(address, size, writes)))
    return;
  if (aligned && uintptr_t(address) & (size - 1)) check_alignment(address, size, writes);
  if (__builtin_expect(!region->words, 0) && !begin_history(*region)) return;
  if (writes) races.settle();
  Line* line = site.line ? site.line : current_line();
  const uint16_t number = line->number ? line->number : races.number_of(line);
  if (site.line) site.stamp = uint64_t(number) << 48;
  const Access own{order.now, uint16_t(thread_rank | int(kind) << Access::kind_shift), number};
  const uint32_t horizon = *region->horizon;
  size_t offset = address - region->start;
  for (const size_t end = offset + size; offset < end; offset += size) {
    size = std::min(4 - offset % 4, end - offset);
    record<writes, kind>(*region, offset, size, own, horizon);
  }
}

template <bool writes, size_t size> inline void check_plain(const void* address, Site& site) {
  if (!record_quickly<writes, size>(address, site) && !Fiber::holds(address)) check<writes>(address, size, site);
}

static void check_range(const void* address, size_t size, bool writes, Site& site) {
  if (!size) return;
  writes ? check<true, Kind::plain, false>(address, size, site)
         : check<false, Kind::plain, false>(address, size, site);
}

}  // namespace waveport
