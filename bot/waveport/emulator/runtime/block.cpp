// Runs one block: its waves take turns, and meet at barriers.

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace waveport {

unsigned lane, thread_rank;
static long long clock_ticks;  // they pass only when they are read

[[noreturn]] static void refuse_to_wait() {
  not_emulated("a block waits for a later one, and the emulator runs one block at a time");
}

[[noreturn]] static void refuse_wait_within_wave(const Line* line) {
  fault("the kernel can hang: a loop waits for a lane of its own wave, so whether it ends depends on "
        "the order in which the compiler lays out the wave's branches", line);
}

class Block {
 public:
  static constexpr int max_threads = Fiber::most;
  static constexpr int resident_waves = 304 * 32;  // on an MI300X, which holds more than an A100

  Thread* thread;
  Wave* wave;
  Tally tally;  // of the last barrier
  bool is_last;  // of its launch
  bool waited;  // a block was abandoned while it waited for a later one

  void prepare(dim3 size, void (*body)(void*), void* closure) {
    body_ = body;
    closure_ = closure;
    count_ = 0;
    for (unsigned z = 0; z < size.z; ++z)
      for (unsigned y = 0; y < size.y; ++y)
        for (unsigned x = 0; x < size.x; ++x, ++count_) {
          threads_[count_].index = {x, y, z};
          threads_[count_].rank = count_;
        }
    waves_end_ = waves_ + (count_ + target.wave - 1) / target.wave;
  }

  // False if a thread abandoned it.
  bool run() {
    for (wave = waves_; wave != waves_end_; ++wave) {
      const int rank = (settings.waves_reversed ? waves_end_ - wave - 1 : wave - waves_) * target.wave;
      wave->begin(threads_ + rank, std::min(count_ - rank, target.wave));
    }
    order.begin_block();
    wave = waves_;
    arrived_ = {};
    idle_rounds_ = idle_barriers_ = 0;
    abandoned_ = abreast_ = polled_ = false;
    in_kernel = true;
    host_.switch_to(fiber_of(*next()));
    in_kernel = false;
    return !abandoned_;
  }

  [[noreturn]] void abandon() {
    Fiber& own = *thread->fiber;
    for (Thread& each : threads_) each = {nullptr, each.index, each.rank};
    started_fibers_ = idle_count_ = 0;
    abandoned_ = true;
    own.switch_to(host_);
    __builtin_unreachable();
  }

  // Inlined, since each frame that a switch leaves behind costs a mispredicted return.
  __attribute__((always_inline)) void park(const Frame* frame, Stop stop, Lanes partners, uint64_t offer) {
    thread->reads = 0;
    park_at(position_of(frame), frame, stop, partners, offer);
  }

  // A loop that writes parks at its end. So coming back to a read with nothing but reads on the way
  // means a loop in which no lane writes, and in which none need wait.
  void park_to_read(const Frame* frame) {
    const uint64_t position = position_of(frame);
    for (unsigned each = 0; each < thread->reads && each < Thread::remembered; ++each)
      if (thread->read_at[each] == position) return;
    thread->read_at[thread->reads++ % Thread::remembered] = position;
    park_at(position, frame, Stop::read, 0, 0);
  }

  void barrier(const Frame* frame, bool aye) {
    thread->reads = 0;
    thread->frame = frame;
    ++arrived_.present;
    arrived_.ayes += aye;
    wave->at_barrier |= only(lane);
    yield();
  }

  void note_progress() {
    wave->note_progress();
    changed_memory_ = true;
    idle_rounds_ = idle_barriers_ = 0;
  }

  void note_poll(const volatile void* address, const Line* line) {
    polled_line_ = line;
    polled_ = wave->polled = true;
    polled_address_ = address;
  }

 private:
  uint64_t position_of(const Frame* frame) const {
    uint64_t position = 0;
    for (auto* call = frame; call != thread->fiber->outermost; call = call->caller)
      position = mix(position, call->return_address);
    return position;
  }

  __attribute__((always_inline)) void park_at(uint64_t position, const Frame* frame, Stop stop,
                                              Lanes partners, uint64_t offer) {
    thread->frame = frame;
    thread->position = position;
    thread->stop = stop;
    thread->partners = partners;
    thread->offer = offer;
    wave->parked |= only(lane);
    yield();
  }

  __attribute__((always_inline)) void yield() {
    Thread* const self = thread;
    if (Thread* following = next(); following != self) self->fiber->switch_to(fiber_of(*following));
  }

  // A thread takes a fiber only when the one before it parks, so plain kernels never switch.
  Fiber& fiber_of(Thread& owner) {
    if (owner.fiber) return *owner.fiber;
    if (idle_count_) return *(owner.fiber = idle_[--idle_count_]);
    owner.fiber = &fibers_[started_fibers_++];
    owner.fiber->restart(work);
    return *owner.fiber;
  }

  static void work();

  // Makes the next thread current. Null when all have ended.
  Thread* next() {
    races.settle();
    if (!wave->ready && !find_ready_wave()) return nullptr;
    if (__builtin_expect(settings.lanes_reversed, 0)) {
      lane = 63 - __builtin_clzll(wave->ready);
      wave->ready ^= only(lane);
    } else {
      lane = first(wave->ready);
      wave->ready &= wave->ready - 1;
    }
    thread = wave->threads + lane;
    threadIdx = thread->index;
    thread_rank = thread->rank;
    return thread;
  }

  bool find_ready_wave() {
    while (!wave->ready && !wave->advance(abreast_))
      if (++wave == waves_end_ && !begin_round()) return false;
    return true;
  }

  bool begin_round() {
    wave = waves_;
    bool spinning = false;
    for (Wave* each = waves_; each != waves_end_; ++each) spinning |= each->parked != 0;
    const bool was_abreast = abreast_;
    abreast_ = !spinning && !settings.waves_reversed;
    if (spinning) {
      if (!was_abreast) detect_endless_wait();
      for (Wave* each = waves_; each != waves_end_; ++each) each->spinning = 0;
      return true;
    }
    if (std::exchange(polled_, false) && arrived_.present) detect_endless_barriers();
    // As on the hardware, a barrier does not wait for threads that have ended.
    for (Wave* each = waves_; each != waves_end_; ++each) {
      each->ready = each->at_barrier;
      each->at_barrier = 0;
    }
    order.pass_barrier();
    tally = arrived_;
    arrived_ = {};
    idle_rounds_ = 0;
    return tally.present;
  }

  // The schedule is deterministic, so a state that comes round again will do so for ever.
  void detect_endless_wait() {
    const uint64_t grace = 64;
    if (++idle_rounds_ < grace) return;
    const uint64_t state = hash_state();
    if (idle_rounds_ > grace && state == remembered_state_) report_endless_wait();
    if (!(idle_rounds_ & (idle_rounds_ - 1))) remembered_state_ = state;
  }

  // One thread polls while the others wait at a barrier in the same loop, which is a short one.
  void detect_endless_barriers() {
    if (++idle_barriers_ < 64) return;
    const uint64_t since = idle_barriers_ - (uint64_t(1) << (63 - __builtin_clzll(idle_barriers_)));
    if (!since) state_at_barrier_ = hash_state();
    else if (since <= 4 && hash_state() == state_at_barrier_) report_endless_wait();
  }

  uint64_t hash_state() const {
    uint64_t hash = clock_ticks;
    auto add = [&](const void* start, const void* end) {
      for (auto* word = static_cast<const uint32_t*>(start); word < end; ++word)
        hash = mix(hash, *word);
    };
    for (const Wave* each = waves_; each != waves_end_; ++each)
      for (Lanes rest = each->parked | each->at_barrier; rest; rest &= rest - 1)
        add(each->threads[first(rest)].frame, each->threads[first(rest)].fiber->outermost);
    shared_memory.each([&](const Region& each) { add(each.start, each.start + each.bytes); });
    return hash;
  }

  [[noreturn]] void report_endless_wait() {
    bool writer_held_back = false, owner_held_back = false, locked_here = false;
    each_parked([&](const Thread& parked) {
      writer_held_back |= parked.stop == Stop::write && parked.offer == uintptr_t(polled_address_);
      owner_held_back |= target.amd() && parked.lock == polled_address_;
    });
    for (int rank = 0; rank < count_; ++rank) locked_here |= threads_[rank].lock == polled_address_;
    if (owner_held_back)
      fault("the kernel hangs: a loop waits for a lane of its own wave, which cannot run until "
            "that loop ends", polled_line_);
    if (writer_held_back) refuse_wait_within_wave(polled_line_);
    const bool own_memory = locked_here || is_shared(polled_address_);
    if ((waited && changed_memory_) || settings.blocks_reversed) refuse_to_wait();
    waiting_waves_ += waves_end_ - waves_;
    if (is_last || own_memory || waiting_waves_ > resident_waves)
      fault("the kernel hangs: a loop waits for memory that no running thread will change", polled_line_);
    // It is a hang after all if every later block that a GPU has room for waits too.
    waited = true;
    changed_memory_ = false;
    abandon();
  }

  template <class Visit> void each_parked(Visit visit) const {
    for (const Wave* each = waves_; each != waves_end_; ++each)
      for (Lanes rest = each->parked; rest; rest &= rest - 1) visit(each->threads[first(rest)]);
  }

  void (*body_)(void*);
  void* closure_;
  int count_;
  Thread threads_[max_threads];
  Wave waves_[max_threads / 32], *waves_end_;
  Tally arrived_;
  bool abandoned_, changed_memory_, polled_;
  // A GPU's waves leave a barrier together, and shipped kernels count on it: they read partial sums,
  // shuffle, and overwrite them. So for one round no wave passes a shuffle or a vote, except in the
  // reverse order, which is there to show whether a race matters.
  bool abreast_;

  Fiber host_, fibers_[max_threads], *idle_[max_threads];
  int started_fibers_, idle_count_, waiting_waves_;

  uint64_t idle_rounds_, remembered_state_, idle_barriers_, state_at_barrier_;
  const volatile void* polled_address_;
  const Line* polled_line_;
};

static Block block;

void Block::work() {
  Fiber& own = *block.thread->fiber;
  own.outermost = WAVEPORT_THIS_FRAME;
  for (;;) {
    block.body_(block.closure_);
    block.thread->fiber = nullptr;
    block.thread->reads = 0;
    block.thread->lock = block.thread->refused = nullptr;
    Thread* following = block.next();
    if (following && !following->fiber) {
      following->fiber = &own;
      continue;
    }
    block.idle_[block.idle_count_++] = &own;
    own.switch_to(following ? *following->fiber : block.host_);
  }
}

}  // namespace waveport
