// Operations across lanes, by the rules of HIP's amd_warp_functions.h and amd_warp_sync_functions.h.

namespace waveport {

static void require_kernel() {
  if (!in_kernel) fault("host code called a function that works across lanes or threads");
}

// HIP also asserts that every lane of the mask is active. Projects that break that rule work in
// their release builds, so it is not held against them.
static void check_mask(Lanes mask) {
  if (mask & only(lane)) return;
  fault("lane %u calls a *_sync function with the mask 0x%016llx, which leaves it out, and HIP "
        "traps on that", lane, mask);
}

// Returns the lanes that take part.
static inline Lanes meet(const Frame* frame, Stop stop, Mask mask, uint64_t offer) {
  require_kernel();
  // HIP refuses a 32-bit mask, and the usual port drops it.
  const bool masked = target.amd() ? mask.bytes == 8 : mask.bytes != 0;
  if (target.wave == 32) mask.lanes &= UINT32_MAX;
  block.park(frame, stop, masked ? mask.lanes : 0, offer);
  if (!masked) return block.wave->active;
  if (target.amd() && target.checks_masks) check_mask(mask.lanes);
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
  block.barrier(aye);
  return block.tally;
}

void meet_atomic(const volatile void* address) {
  if (in_kernel) block.park(WAVEPORT_THIS_FRAME, Stop::write, 0, uintptr_t(address));
}

void note_atomic(const volatile void* address, bool changed, bool locks) {
  if (!in_kernel) return;
  changed ? block.note_progress() : block.note_poll(address);
  if (changed && locks) block.thread->lock = address;
}

}  // namespace waveport
