// What orders the accesses of two threads.
//
// Time ticks at each launch, block, barrier and fence. Blocks run one after another, so an
// access's time tells its launch, its block and the barriers around it. What a fence and an atomic
// publish is compared by time alone, whatever the address: that can miss a race, and never makes one up.
#include <algorithm>

namespace waveport {

class Order {
 public:
  uint32_t now, launch_time, block_time, barrier_time;

  void begin_launch() {
    if (now > 0xc0000000) {
      regions().each([](Region& region) { region.forget(); });
      now = 0;
      memset(waves_, 0, sizeof waves_);
      memset(threads_, 0, sizeof threads_);
      memset(lanes_met_, 0, sizeof lanes_met_);
    }
    launch_time = ++now;
    fences().clear();
    signals().clear();
    wrote_volatile_ = false;
  }

  void begin_block() {
    if (std::exchange(wrote_volatile_, false)) signals().push_back({block_time, signalled_});
    block_time = barrier_time = ++now;
    block_polled_ = polled_ = nullptr;
    block_acquired_ = acquired_ = 0;
  }

  void pass_barrier() {
    barrier_time = ++now;
    block_polled_ = polled_;
    block_acquired_ = acquired_;
  }

  // The running thread's wave passed a warp barrier. `whole`: no other lane of it is still running.
  void meet(Lanes group, bool whole) {
    ++now;
    if (whole) {
      own_wave().all_met = now;
      return;
    }
    auto* rows = &lanes_met_[thread_rank - lane];
    uint32_t joined[64] = {};
    for (Lanes rest = group; rest; rest &= rest - 1) {
      for (int other = 0; other < 64; ++other)
        joined[other] = std::max(joined[other], rows[first(rest)][other]);
      joined[first(rest)] = now;
    }
    for (; group; group &= group - 1) memcpy(rows[first(group)], joined, sizeof joined);
  }

  // It covers what the wave did, and what the block did before its last barrier.
  void fence(Scope scope) {
    fences().push_back({++now, block_time, barrier_time, acquired().here, uint16_t(thread_rank), scope});
  }

  // At an atomic or volatile read of what was written at `time`. Shuffles can pass it on to the wave.
  void acquire(uint32_t time) {
    Acquired& own = acquired();
    if (time >= block_time) own = {block_time, std::max(own.here, time), acquired_};
    else own.elsewhere = std::max(own.elsewhere, time);
    acquired_ = std::max(acquired_, own.elsewhere);
  }

  // After an atomic or volatile access outside shared memory.
  void note_flag(const char* word, bool reads, bool writes) {
    if (reads) threads_[thread_rank] = {polled_ = word, block_time};
    if (writes) signalled_ = word;
    wrote_volatile_ |= !reads;
  }

  // Whether the block of `earlier` ended by writing a flag that this thread has just read.
  bool was_signalled(Access earlier, const char* word) const {
    auto after = std::partition_point(signals().begin(), signals().end(),
                                      [&](const Signal& one) { return one.block <= earlier.time; });
    if (after == signals().begin() || (--after)->flag == word) return false;
    const auto& own = threads_[thread_rank];
    return after->flag == block_polled_ || (own.polled_in == block_time && after->flag == own.polled);
  }

  // Whether a launch, a barrier of the block, or the thread's own order puts it in the past.
  bool is_plainly_past(Access earlier, uint32_t horizon) const {
    if (earlier.time < horizon) return true;
    if (earlier.time < barrier_time) return earlier.time >= block_time;
    return earlier.thread() == thread_rank;
  }

  bool is_in_own_wave(Access earlier) const {
    return earlier.time >= block_time && (earlier.thread() ^ thread_rank) < unsigned(target.wave);
  }

  bool is_past_a_warp_barrier(Access earlier) {
    return is_in_own_wave(earlier) &&
           (earlier.time < own_wave().all_met ||
            earlier.time < lanes_met_[thread_rank][earlier.thread() % target.wave]);
  }

  bool is_published(Access earlier) {
    auto each = std::partition_point(fences().begin(), fences().end(),
                                     [&](const Fence& one) { return one.time <= earlier.time; });
    const uint32_t seen = earlier.time >= block_time ? acquired().here : std::max(acquired().elsewhere, block_acquired_);
    uint32_t in_its_block = UINT32_MAX;  // when a fence first covered it
    for (; each != fences().end() && each->time <= seen && each->block <= earlier.time; ++each) {
      const bool covers = earlier.time < each->barrier || in_its_block <= each->acquired ||
                          (earlier.thread() ^ each->thread) < unsigned(target.wave);
      if (covers && (each->scope == Scope::device || each->block == block_time)) return true;
      if (covers) in_its_block = std::min(in_its_block, each->time);
    }
    return false;
  }

 private:
  struct Fence {
    uint32_t time, block, barrier, acquired;
    uint16_t thread;
    Scope scope;
  };
  struct Signal {
    uint32_t block;
    const char* flag;
  };
  struct Acquired {
    uint32_t block, here, elsewhere;  // the latest write that was seen of this block, and of another
  };
  struct WaveTimes {
    uint32_t all_met;
    Acquired acquired;
  };

  static std::vector<Fence>& fences() { return lasting<std::vector<Fence>>(); }
  static std::vector<Signal>& signals() { return lasting<std::vector<Signal>>(); }
  Acquired& acquired() {
    Acquired& own = own_wave().acquired;
    return own.block == block_time ? own : own = {block_time};
  }
  WaveTimes& own_wave() { return waves_[(thread_rank - lane) / 32]; }

  WaveTimes waves_[32];
  struct {
    const char* polled;
    uint32_t polled_in;
  } threads_[1024];
  uint32_t lanes_met_[1024][64];  // for each thread: when it last met each lane of its wave
  uint32_t acquired_, block_acquired_;  // from other blocks: by any wave, and before the last barrier
  const char *signalled_, *polled_, *block_polled_;
  bool wrote_volatile_;
};

static Order order;

}  // namespace waveport
