// Finds accesses that conflict and that nothing orders.
//
// Time ticks at each launch, block, barrier, fence and release. Blocks run one after another, so an
// access's time tells its launch, its block and the barriers around it. What a fence and an atomic
// publish is compared by time alone, whatever the address: that can miss a race, and never makes one up.
#include <algorithm>

namespace waveport {

// What rewrite.py knows of the running kernel's source.
static struct {
  bool checks_masks;      // HIP's assertions, which NDEBUG removes
  bool has_warp_barrier;  // for either vendor
  bool has_wide_vectors;  // a type that is aligned to 16 bytes
} kernel_traits;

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
      block_fenced_ = acquired_ = 0;
    }
    launch_time = ++now;
    releases().clear();
  }

  void begin_block() {
    block_time = barrier_time = ++now;
    fenced_before_barrier_ = false;
    block_acquired_ = acquired_ = 0;
  }

  void pass_barrier() {
    barrier_time = ++now;
    fenced_before_barrier_ = block_fenced_ >= block_time;
    block_acquired_ = acquired_;
  }

  // The running thread's wave passed a warp barrier. `whole`: no other lane of it is still running.
  void meet(Lanes group, bool whole) {
    ++now;
    own_wave().last_met = now;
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

  void fence() { threads_[thread_rank].fenced = block_fenced_ = ++now; }

  // Before an atomic or volatile write: it publishes what a fence has covered.
  void release() {
    auto& own = threads_[thread_rank];
    if (own.fenced < block_time && !fenced_before_barrier_) return;
    if (own.released > std::max(own.fenced, barrier_time)) return;
    own.released = ++now;
    releases().push_back({now, block_time, barrier_time, own.fenced, own_wave().last_met, thread_rank});
  }

  // At an atomic or volatile read of what was written at `time`. Shuffles can pass it on to the wave.
  void acquire(uint32_t time) {
    if (time < launch_time || releases().empty()) return;
    auto& own = own_wave();
    if (own.acquired_in != block_time) own.acquired = 0;
    own.acquired_in = block_time;
    own.acquired = std::max(own.acquired, time);
    acquired_ = std::max(acquired_, time);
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
    const auto& own = own_wave();
    const uint32_t seen = std::max(block_acquired_, own.acquired_in == block_time ? own.acquired : 0);
    auto each = std::partition_point(releases().begin(), releases().end(),
                                     [&](const Release& one) { return one.time <= earlier.time; });
    for (; each != releases().end() && each->time <= seen && each->block <= earlier.time; ++each) {
      const unsigned apart = earlier.thread() ^ each->thread;
      if (earlier.time < each->barrier || (!apart && earlier.time < each->fence) ||
          (apart && apart < unsigned(target.wave) && earlier.time < each->wave_met))
        return true;
    }
    return false;
  }

 private:
  struct Release {
    uint32_t time, block, barrier, fence, wave_met, thread;
  };
  struct WaveTimes {
    uint32_t all_met, last_met, acquired, acquired_in;
  };

  static std::vector<Release>& releases() { return lasting<std::vector<Release>>(); }
  WaveTimes& own_wave() { return waves_[(thread_rank - lane) / 32]; }

  WaveTimes waves_[32];
  struct {
    uint32_t fenced, released;
  } threads_[1024];
  uint32_t lanes_met_[1024][64];  // for each thread: when it last met each lane of its wave
  uint32_t block_fenced_, acquired_, block_acquired_;
  bool fenced_before_barrier_;
};

static Order order;

class Races {
 public:
  uint16_t number_of(Line* line) {
    if (line->number || line == &nowhere || count_ == 0xffff) return line->number;
    lines_[++count_] = line;
    return line->number = count_;
  }

  // `earlier` is not plainly past, and one of the two writes.
  __attribute__((noinline)) void examine(const Region& region, const char* word, Access earlier,
                                         bool wrote, Access own, bool writes) {
    const unsigned bytes = earlier.bytes() & own.bytes();
    if (!bytes || order.is_past_a_warp_barrier(earlier)) return;
    const bool in_wave = order.is_in_own_wave(earlier);
    const Kind least = std::min(earlier.kind(), own.kind()), most = std::max(earlier.kind(), own.kind());
    const bool both_write = wrote && writes;
    // Volatile flags and locks, and the read before a compare-and-swap, are meant to overlap.
    if (least != Kind::plain && (in_wave || most >= Kind::atomic || region.space != Region::shared)) return;
    if (most == Kind::swap && !both_write) return;
    if (order.is_published(earlier)) return;

    const Race race{&region, earlier, own, wrote, writes, in_wave, earlier.time < order.block_time,
                    least != Kind::plain};
    const bool is_excused = race.volatiles || (in_wave && !kernel_traits.has_warp_barrier);
    if (both_write && most < Kind::atomic && !is_excused && unsettled_count_ < most_unsettled) {
      Overwrite& overwrite = unsettled_[unsettled_count_++] = {race, word, bytes};
      for (int byte = 0; byte < 4; ++byte)
        if (bytes >> byte & 1) overwrite.before[byte] = word[byte];
    } else {
      report(race);
    }
  }

  // A hook comes before its write, so the value is known only at the thread's next step.
  void settle() {
    if (__builtin_expect(unsettled_count_, 0)) settle_overwrites();
  }

  bool is_unsettled() const { return unsettled_count_; }

  const Line* line(Access access) const { return access.line ? lines_[access.line] : &nowhere; }

 private:
  struct Race {
    const Region* region;
    Access earlier, own;
    bool wrote, writes, in_wave, across_blocks, volatiles;
  };
  struct Overwrite {
    Race race;
    const char* word;
    unsigned bytes;
    char before[4];
  };
  static constexpr int most_unsettled = 16;

  __attribute__((noinline)) void settle_overwrites() {
    for (const Overwrite* each = unsettled_; each != unsettled_ + unsettled_count_; ++each) {
      for (int byte = 0; byte < 4; ++byte)
        if (each->bytes >> byte & 1 && each->word[byte] != each->before[byte])
          fault(describe(each->race, "writes", "wrote a different value"), line(each->race.own),
                line(each->race.earlier));
      report(each->race, true);
    }
    unsettled_count_ = 0;
  }

  void report(const Race& race, bool same_value = false) {
    const int topic = 16 + race.in_wave + 2 * race.across_blocks + 4 * race.writes + 8 * race.wrote;
    const uint64_t key = uint64_t(topic) << 32 | race.own.line << 16 | race.earlier.line;
    uint64_t& recent = recent_[mix(0, key) % 64];
    if (recent == key && recent_launch_ == order.launch_time) return;
    if (recent_launch_ != order.launch_time) memset(recent_, 0, sizeof recent_);
    recent = key, recent_launch_ = order.launch_time;
    if (!is_news(topic, line(race.own), line(race.earlier))) return;
    const char* reverse = same_value         ? ""
                          : race.across_blocks ? "blocks"
                          : !race.in_wave    ? "waves"
                          : kernel_traits.has_warp_barrier ? "lanes" : "";
    const std::string text =
        describe(race, race.writes ? "writes" : "reads", same_value ? "wrote the same value" : race.wrote ? "wrote" : "read");
    Event{race.volatiles ? "volatile-race" : "race", text, line(race.own), line(race.earlier), reverse}.log();
  }

  std::string describe(const Race& race, const char* does, const char* did) const {
    const Region& region = *race.region;
    const char* other = race.across_blocks ? "another block"
                        : race.in_wave     ? "another lane of its wave"
                                           : "another wave of its block";
    const char* missing = race.across_blocks ? "no fence and atomic"
                          : race.in_wave     ? "no warp barrier"
                                             : "no barrier";
    const char* place = line(race.earlier)->place;
    return format("a race on %s%s: a thread %s where %s %s%s%s, with %s between them",
                  region.name ? region.name : "a __device__ variable",
                  region.space == Region::shared && !strchr(region.name, ' ') ? " in shared memory" : "",
                  does, other, did, *place ? " at " : "", place, missing);
  }

  Line* lines_[0x10000];
  unsigned count_;
  Overwrite unsettled_[most_unsettled];
  int unsettled_count_;
  uint64_t recent_[64];
  uint32_t recent_launch_;
};

static Races races;

}  // namespace waveport
