// Decides which lanes of a wave run next.
//
// A lane runs alone until it parks: at a cross-lane operation, a volatile or atomic access, or the
// end of a loop pass. Its position is its chain of return addresses, which in unoptimised code
// follows the source. The lanes at the earliest position go on together, as the active set, so
// lanes that took different branches meet again after them.

namespace waveport {

// The last is followed by one for each other kind of Shuffle.
enum class Stop : unsigned char { loop_end, read, write, fence, vote, gather, shuffle };

struct Thread {
  Fiber* fiber;  // null until it starts
  uint3 index;
  unsigned rank;
  Stop stop;
  const Frame* frame;  // where it is parked
  uint64_t position;   // a hash of that place
  Lanes partners;      // whom its mask names, or 0
  uint64_t offer;      // a value for the other lanes, or the address that it is about to use
  const volatile void* lock;     // the last word that it swapped
  const volatile void* refused;  // the word that it last tried to swap, and left as it was

  // The positions of its latest plain reads of shared memory, since it parked for anything else.
  static constexpr unsigned remembered = 8;
  unsigned reads;
  uint64_t read_at[remembered];
};

static int first(Lanes lanes) { return __builtin_ctzll(lanes); }
static Lanes only(int lane) { return Lanes(1) << lane; }
static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

static int depth(const Thread& thread) {
  int frames = 0;
  for (auto* frame = thread.frame; frame != thread.fiber->outermost; frame = frame->caller) ++frames;
  return frames;
}

// The outermost call in which two threads differ decides.
static bool is_earlier(const Thread& one, const Thread& other) {
  const Frame *mine = one.frame, *theirs = other.frame;
  int deeper = depth(one) - depth(other);
  for (; deeper > 0; --deeper) mine = mine->caller;
  for (; deeper < 0; ++deeper) theirs = theirs->caller;
  bool earlier = false;
  for (; mine != one.fiber->outermost; mine = mine->caller, theirs = theirs->caller)
    if (mine->return_address != theirs->return_address)
      earlier = mine->return_address < theirs->return_address;
  return earlier;
}

struct Wave {
  // After this many loop passes that read memory and change none, others get a turn.
  static constexpr int patience = 8;

  Thread* threads;
  Lanes ready, parked, at_barrier;
  Lanes spinning;  // they wait for memory to change
  int idle_passes;
  bool polled;

  // The last group released, and what each of its lanes brought.
  Lanes active, ayes;
  uint64_t values[64];
  bool is_new;  // none of its lanes has gone on yet

  void begin(Thread* first_thread, int count) {
    threads = first_thread;
    ready = active = ~Lanes(0) >> (64 - count);
    parked = at_barrier = 0;
    polled = false;
    note_progress();
  }

  void note_progress() { spinning = idle_passes = 0; }

  // Makes the next group ready. False if none can go on now.
  bool advance(bool before_meetings) {
    Lanes held = 0;
    for (Lanes candidates = parked & ~spinning; candidates;) {
      Lanes group = earliest(candidates);
      if (before_meetings && threads[first(group)].stop >= Stop::fence) return false;
      candidates &= ~group;
      if (gives_way(group)) {
        spinning |= group;
        if (!has_independent_lanes()) break;
      } else if (!has_independent_lanes() || join_partners(group)) {
        return release(group);
      } else if (!held) {
        held = group;
      }
    }
    // What a mask names and never comes is undefined. Going on is what the hardware mostly does.
    if (held && !spinning) return release(held);
    return false;
  }

 private:
  // NVIDIA's lanes can overtake each other. AMD's wait, masked off, for the active ones.
  static bool has_independent_lanes() { return !target.amd(); }

  Lanes earliest(Lanes candidates) const {
    const Thread* best = &threads[first(candidates)];
    uint64_t known_later = 0;
    Lanes group = 0;
    for (; candidates; candidates &= candidates - 1) {
      const Thread& thread = threads[first(candidates)];
      if (thread.position == best->position) {
        group |= candidates & -candidates;
      } else if (thread.position != known_later && is_earlier(thread, *best)) {
        known_later = best->position;
        best = &thread;
        group = candidates & -candidates;
      } else {
        known_later = thread.position;
      }
    }
    return group;
  }

  bool gives_way(Lanes group) {
    if (!polled || threads[first(group)].stop != Stop::loop_end) return false;
    polled = false;
    if (++idle_passes < patience) return false;
    idle_passes = 0;
    return true;
  }

  // On NVIDIA a *_sync call waits for the lanes of its mask, even if they call from another line.
  bool join_partners(Lanes& group) const {
    if (group == (parked | at_barrier)) return true;
    Lanes named = 0;
    for (Lanes rest = group; rest; rest &= rest - 1) named |= threads[first(rest)].partners;
    const Lanes missing = named & (parked | at_barrier) & ~group;
    if (missing & at_barrier) return false;
    for (Lanes rest = missing; rest; rest &= rest - 1) {
      const Thread& partner = threads[first(rest)];
      if (partner.stop != threads[first(group)].stop || !(partner.partners & group)) return false;
    }
    group |= missing;
    return true;
  }

  bool release(Lanes group) {
    parked &= ~group;
    ready = active = group;
    is_new = true;
    if (threads[first(group)].stop < Stop::vote) return true;
    ayes = 0;
    for (; group; group &= group - 1) {
      const int lane = first(group);
      values[lane] = threads[lane].offer;
      ayes |= Lanes(values[lane] != 0) << lane;
    }
    return true;
  }
};

}  // namespace waveport
