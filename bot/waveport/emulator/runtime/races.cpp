// Finds accesses that conflict and that nothing orders.

namespace waveport {

// What rewrite.py knows of the running kernel's source.
static struct {
  bool checks_masks;      // HIP's assertions, which NDEBUG removes
  bool has_warp_barrier;  // for either vendor
  bool has_wide_vectors;  // a type that is aligned to 16 bytes
} kernel_traits;

class Races {
 public:
  uint16_t number_of(Line* line) {
    if (line->number || line == &nowhere || count_ == 0x7fff) return line->number;
    lines_[++count_] = line;
    return line->number = count_;
  }

  // `earlier` is not plainly past, and one of the two writes.
  __attribute__((noinline)) void examine(const Region& region, const char* word, Access earlier,
                                         bool wrote, Access own, bool writes) {
    const unsigned bytes = earlier.bytes() & own.bytes();
    if (!bytes || order.is_past_a_warp_barrier(earlier)) return;
    const bool in_wave = order.is_in_own_wave(earlier), both_write = wrote && writes;
    Race race{&region, earlier, own, wrote, writes, in_wave, earlier.time < order.block_time};
    const Kind least = std::min(earlier.kind(), own.kind()), most = std::max(earlier.kind(), own.kind());
    race.too_narrow = least >= Kind::atomic && race.across_blocks &&
                      (line(earlier)->block_scoped || line(own)->block_scoped);
    race.volatiles = least == Kind::volatile_;
    if (least != Kind::plain && !race.too_narrow && !is_volatile_data(race, word)) return;
    if (most == Kind::swap && !both_write) return;  // the read before a compare-and-swap
    if (wrote && earlier.kind() != Kind::plain && has_observed(region, word, own)) return;
    if (order.is_published(earlier)) {
      if (race.across_blocks && !std::exchange(said_published_, true)) Event{"published"}.log();
      return;
    }

    const bool is_excused = in_wave && !kernel_traits.has_warp_barrier;
    const bool is_gone = earlier.displaced && region.history_of(word).write.bytes() & bytes;
    const bool compares = both_write && (race.volatiles || most < Kind::atomic) && !is_excused && !is_gone;
    if (compares && unsettled_count_ < most_unsettled) {
      Overwrite& overwrite = unsettled_[unsettled_count_++] = {race, word, bytes};
      for (int byte = 0; byte < 4; ++byte)
        if (bytes >> byte & 1) overwrite.before[byte] = word[byte];
    } else {
      // In shared memory it may be a flag, which shows if the other order gives the same result.
      report(race, race.volatiles && !race.across_blocks ? "volatile-race" : "race");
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
    bool wrote, writes, in_wave, across_blocks;
    bool volatiles;   // one is volatile, and the other is not plain
    bool too_narrow;  // two atomics, one of which holds only within its block
  };
  struct Overwrite {
    Race race;
    const char* word;
    unsigned bytes;
    char before[4];
  };
  static constexpr int most_unsettled = 16;

  // Volatile flags and locks are meant to overlap, and so are the volatile accesses of one wave.
  static bool is_volatile_data(const Race& race, const char* word) {
    if (race.in_wave || race.own.kind() != Kind::volatile_) return false;
    if (race.wrote && race.writes) return true;
    if (race.earlier.kind() != Kind::volatile_) return false;
    if (race.region->space == Region::shared) return true;
    return race.wrote && race.across_blocks && order.was_signalled(race.earlier, word);
  }

  // Whether a poll that is in this thread's past saw the word's last write. `*counter += 1` is no poll.
  bool has_observed(const Region& region, const char* word, Access own) const {
    const History& history = region.history_of(word);
    for (Access read : {history.read, history.other_read}) {
      const bool is_poll = read.kind() >= Kind::atomic || read.time < own.time || line(read)->waits;
      if (read.kind() != Kind::plain && read.time >= std::max(history.write.time, order.block_time) &&
          is_poll && order.is_plainly_past(read, 0))
        return true;
    }
    return false;
  }

  __attribute__((noinline)) void settle_overwrites() {
    for (const Overwrite* each = unsettled_; each != unsettled_ + unsettled_count_; ++each) {
      const Race& race = each->race;
      bool differs = false;
      for (int byte = 0; byte < 4; ++byte)
        differs |= each->bytes >> byte & 1 && each->word[byte] != each->before[byte];
      if (differs && !race.volatiles)
        fault(describe(race, "writes", "wrote a different value"), line(race.own), line(race.earlier));
      if (differs || !race.volatiles) report(race, "race", !differs);
    }
    unsettled_count_ = 0;
  }

  void report(const Race& race, const char* kind, bool same_value = false) {
    const int topic = 32 + race.in_wave + 2 * race.across_blocks + 4 * race.writes + 8 * race.wrote + 16 * same_value;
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
    Event{kind, text, line(race.own), line(race.earlier), reverse}.log();
  }

  std::string describe(const Race& race, const char* does, const char* did) const {
    const Region& region = *race.region;
    const char* other = race.across_blocks ? "another block"
                        : race.in_wave     ? "another lane of its wave"
                                           : "another wave of its block";
    const char* missing = race.too_narrow      ? "an atomic that holds only within one block"
                          : race.across_blocks ? "no device-wide fence and atomic between them"
                          : race.in_wave       ? "no warp barrier between them"
                                               : "no barrier between them";
    const char* place = line(race.earlier)->place;
    return format("a race on %s%s: a thread %s where %s %s%s%s, with %s",
                  region.name ? region.name : "a __device__ variable",
                  region.space == Region::shared && !strchr(region.name, ' ') ? " in shared memory" : "",
                  does, other, did, *place ? " at " : "", place, missing);
  }

  Line* lines_[0x8000];
  unsigned count_;
  Overwrite unsettled_[most_unsettled];
  int unsettled_count_;
  uint64_t recent_[64];
  uint32_t recent_launch_;
  bool said_published_;
};

static Races races;

}  // namespace waveport
