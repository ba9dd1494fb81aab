// Operations across lanes, by the rules of HIP's amd_warp_functions.h and amd_warp_sync_functions.h.

namespace waveport {

static void require_kernel() {
  if (!in_kernel) fault("host code called a function that works across lanes or threads");
}

// As __hip_check_mask: a mask must name exactly the active lanes that pass it.
__attribute__((noinline)) static void check_masks(const Wave& wave) {
  for (Lanes rest = wave.active; rest;) {
    const Lanes mask = wave.threads[first(rest)].partners;
    Lanes passing = 0;
    for (Lanes each = rest; each; each &= each - 1)
      if (wave.threads[first(each)].partners == mask) passing |= each & -each;
    if (mask != passing)
      fault(format("a *_sync function has the mask 0x%016llx where the active lanes are 0x%016llx, "
                   "and HIP traps on that unless NDEBUG is set", mask, passing), current_line());
    rest &= ~passing;
  }
}

// Returns the lanes that take part.
__attribute__((always_inline)) static inline Lanes meet(const Frame* frame, Stop stop, Mask mask, uint64_t offer) {
  require_kernel();
  // HIP refuses a 32-bit mask, and the usual port drops it.
  const bool masked = target.amd() ? mask.bytes == 8 : mask.bytes != 0;
  if (target.wave == 32) mask.lanes &= UINT32_MAX;
  block.park(frame, stop, masked ? mask.lanes : 0, offer);
  if (!masked) return block.wave->active;
  if (block.wave->is_new && target.amd() && kernel_traits.checks_masks) {
    check_masks(*block.wave);
    block.wave->is_new = false;
  }
  return block.wave->active & mask.lanes;
}

static int source_lane(Shuffle kind, int operand, int width) {
  const int self = lane, start = self & ~(width - 1);
  if (!target.amd()) {
    // NVIDIA's instruction reads five bits of its operand, and a wider group is the whole warp.
    operand &= 31;
    if (width > 32) width = 32;
  }
  switch (kind) {
    case Shuffle::index: return start + (operand & (width - 1));
    case Shuffle::up: return self - operand < start ? self : self - operand;
    case Shuffle::down: return (self & (width - 1)) + operand >= width ? self : self + operand;
    case Shuffle::butterfly: return (self ^ operand) >= start + width ? self : self ^ operand;
  }
  __builtin_unreachable();
}

void meet_shuffle(Mask mask, void* value, size_t bytes, Shuffle kind, int operand, int width) {
  const int source = source_lane(kind, operand, width) & (target.wave - 1);
  for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
    char* part = static_cast<char*>(value) + done;
    const size_t size = bytes - done < sizeof(uint64_t) ? bytes - done : sizeof(uint64_t);
    uint64_t bits = 0;
    // A copy of constant size, for the usual case, is one instruction.
    size == 4 ? memcpy(&bits, part, 4) : memcpy(&bits, part, size);
    meet(WAVEPORT_THIS_FRAME, Stop(int(Stop::shuffle) + int(kind)), mask, bits);
    bits = block.wave->active & only(source) ? block.wave->values[source] : 0;
    size == 4 ? memcpy(part, &bits, 4) : memcpy(part, &bits, size);
  }
}

Vote meet_vote(Mask mask, bool aye) {
  const Lanes present = meet(WAVEPORT_THIS_FRAME, Stop::vote, mask, aye);
  // HIP's __all_sync counts an inactive lane of the mask as a no.
  const bool whole_mask = target.amd() && mask.bytes == 8;
  return {whole_mask ? mask.lanes : present, block.wave->ayes & present};
}

Lanes meet_gather(Mask mask, uint64_t value, uint64_t* values_by_lane) {
  const Lanes present = meet(WAVEPORT_THIS_FRAME, Stop::gather, mask, value);
  memcpy(values_by_lane, block.wave->values, sizeof block.wave->values);
  return present;
}

Tally meet_block(bool aye) {
  require_kernel();
  block.barrier(WAVEPORT_THIS_FRAME, aye);
  return block.tally;
}

void meet_fence(Mask mask) {
  require_kernel();
  const bool masked = target.amd() ? mask.bytes == 8 : mask.bytes != 0;
  if (target.wave == 32) mask.lanes &= UINT32_MAX;
  block.park(WAVEPORT_THIS_FRAME, Stop::fence, masked ? mask.lanes : 0, 0);
  Wave& wave = *block.wave;
  if (!std::exchange(wave.is_new, false)) return;
  if (masked && target.amd() && kernel_traits.checks_masks) check_masks(wave);
  // Tiles that arrive together do not meet each other.
  for (Lanes rest = settings.races ? wave.active : 0; rest;) {
    const Lanes named = wave.threads[first(rest)].partners;
    const Lanes group = named ? (named & wave.active) | only(first(rest)) : wave.active;
    order.meet(group, group == wave.active && !(wave.parked | wave.at_barrier));
    rest &= ~group;
  }
}

void meet_memory_fence(Scope scope) {
  if (!in_kernel) return;
  block.park(WAVEPORT_THIS_FRAME, Stop::fence, 0, 0);
  Wave& wave = *block.wave;
  if (!std::exchange(wave.is_new, false) || !settings.races) return;
  order.meet(wave.active, !(wave.parked | wave.at_barrier));
  order.fence(scope);
}

void note_block_scope() {
  if (Line* line = current_line(); line != &nowhere) line->block_scoped = true;
}

void meet_atomic(const volatile void* address, size_t bytes, int memory_order) {
  if (!in_kernel) return;
  block.park(WAVEPORT_THIS_FRAME, Stop::write, 0, uintptr_t(address));
  if (memory_order >= __ATOMIC_RELEASE && std::exchange(block.wave->is_new, false) && settings.races)
    order.fence(Scope::device);
  static Region* last;
  if (waveport_watching && !Fiber::holds(address) && !(last && last->holds(address, bytes)))
    last = locate((const char*)address, bytes, true);
  // Afterwards the poison is gone.
  if (waveport_watching && last && last->poisoned && last->holds(address, bytes) && settings.races)
    note_unwritten(*last, (const char*)address, bytes, nullptr);
}

// Another lane of the wave is still trying to take the lock that this one gives back.
static void check_unlock(const volatile void* address) {
  for (Lanes rest = block.wave->parked; rest; rest &= rest - 1)
    if (block.wave->threads[first(rest)].refused == address) refuse_wait_within_wave(current_line());
}

void note_atomic(const volatile void* address, size_t bytes, bool changed, Atomic operation) {
  if (!in_kernel) return;
  const bool swaps = operation == Atomic::compare, locks = swaps || operation == Atomic::exchange;
  if (static Site site; waveport_watching) {
    if (swaps) changed ? check<true, Kind::swap>(address, bytes, site) : check<false, Kind::swap>(address, bytes, site);
    else if (changed) check<true, Kind::atomic>(address, bytes, site);
    else check<false, Kind::atomic>(address, bytes, site);
  }
  Thread& thread = *block.thread;
  changed ? block.note_progress() : block.note_poll(address, current_line());
  if (!locks) return;
  const bool unlocks = changed && !swaps && thread.lock == address && !*(const volatile char*)address;
  if (unlocks && target.amd()) check_unlock(address);
  thread.refused = changed ? nullptr : address;
  if (changed) thread.lock = address;
}

}  // namespace waveport
