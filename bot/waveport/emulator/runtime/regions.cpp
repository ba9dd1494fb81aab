// The memory that a kernel may use, and what last happened to each word of it.
#include <link.h>

#include <map>

namespace waveport {

enum class Kind : unsigned char { plain, volatile_, atomic, swap };

// One read or write of a word.
struct Access {
  uint32_t time;  // 0: none
  uint16_t who;   // the thread's rank in its block, the bytes of the word, and the kind
  uint16_t line : 15;
  uint16_t displaced : 1;  // a write that lies in the place of a read

  static constexpr int bytes_shift = 10, kind_shift = 14;
  unsigned thread() const { return who & 1023; }
  unsigned bytes() const { return who >> bytes_shift & 15; }
  Kind kind() const { return Kind(who >> kind_shift); }
};

// With two reads by different threads, one is by another thread than whichever writes next. A write
// that the next does not cover, being an atomic or of other bytes, takes the first read's place.
struct History {
  Access write, read, other_read;
};

struct Region {
  enum Space : unsigned char { allocated, registered, shared, variables, constants };

  char* start;
  size_t bytes;
  size_t margin;  // on each side: an access there is an overrun of this region
  Space space;
  bool poisoned;  // no copy has filled it
  const char* name;
  size_t element_bytes;  // 0 if unknown
  History* words;        // null until a kernel uses it, and where races are not looked for

  // With `words`: the time before which nothing can conflict, and for each size of access from 1 to 16
  // bytes, where the last aligned one ends.
  const uint32_t* horizon;
  size_t watched_bytes[5];

  bool holds(const volatile void* address, size_t size) const {
    const size_t offset = uintptr_t(address) - uintptr_t(start);
    return offset < bytes && size <= bytes - offset;
  }

  const History& history_of(const char* word) const { return words[(word - start) / 4]; }

  void forget() {
    free(words);
    words = nullptr;
    memset(watched_bytes, 0, sizeof watched_bytes);
  }
};

// Huge, hugely negative and NaN in turn, so that no maximum, minimum or sum hides an unwritten slot.
static constexpr uint64_t poison_words[] = {0x7f7f7f7f7f7f7f7f, 0xfefefefefefefefe, ~0ull};

static void poison(void* memory, size_t bytes) {
  char* start = static_cast<char*>(memory);
  size_t done = bytes < sizeof poison_words ? bytes : sizeof poison_words;
  memcpy(start, poison_words, done);
  for (; done < bytes; done *= 2) memcpy(start + done, start, done < bytes - done ? done : bytes - done);
}

static bool is_poison(const Region& region, const char* address, size_t bytes) {
  for (size_t at = address - region.start; bytes--; ++at)
    if (region.start[at] != char(poison_words[at / 8 % 3])) return false;
  return true;
}

class Regions {
 public:
  Region* add(const Region& region) {
    Region* own = spare_.empty() ? new Region : spare_.back();
    if (!spare_.empty()) spare_.pop_back();
    *own = region;
    Region*& slot = by_start_[region.start - region.margin];
    if (slot) retire(slot);
    return slot = own;
  }

  void remove(Region* region) {
    by_start_.erase(region->start - region->margin);
    retire(region);
  }

  // The one that an address is in, or in whose margin it is.
  Region* around(const volatile void* pointer) const {
    const char* address = (const char*)pointer;
    auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) return nullptr;
    Region* region = (--after)->second;
    return address < region->start + region->bytes + region->margin ? region : nullptr;
  }

  // Nothing tells a __device__ variable from the host's, so every variable counts.
  Region* of_variables(const volatile void* address) {
    auto visit = [](dl_phdr_info* object, size_t, void* found) {
      Region& region = *static_cast<Region*>(found);
      for (auto* each = object->dlpi_phdr; each != object->dlpi_phdr + object->dlpi_phnum; ++each) {
        const Region::Space space = each->p_flags & PF_W ? Region::variables : Region::constants;
        const Region segment{(char*)object->dlpi_addr + each->p_vaddr, each->p_memsz, 0, space};
        if (each->p_type == PT_LOAD && segment.holds(region.start, 1)) return region = segment, 1;
      }
      return 0;
    };
    Region found{(char*)address};
    if (!dl_iterate_phdr(visit, &found)) return nullptr;
    const size_t misalignment = uintptr_t(found.start) % 16;
    return add({found.start - misalignment, found.bytes + misalignment, 0, found.space});
  }

  template <class Visit> void each(Visit visit) const {
    for (auto [start, region] : by_start_) visit(*region);
  }

 private:
  // Instrumented code remembers the region that it last used, so none is ever deleted.
  void retire(Region* region) {
    region->forget();
    region->bytes = 0;
    spare_.push_back(region);
  }

  std::map<const char*, Region*> by_start_;
  std::vector<Region*> spare_;
};

static Regions& regions() { return lasting<Regions>(); }

static std::string describe_overrun(const Region& region, const char* address, size_t size,
                                    const char* verb) {
  const bool before = address < region.start;
  const long long offset = address - region.start;
  const char* side = before ? "before the start" : "past the end";
  if (const long long unit = region.element_bytes) {
    const long long length = region.bytes / unit, first = (offset - (before ? unit - 1 : 0)) / unit;
    return format("it %s %s of %s: element %lld, of %lld", verb, side, region.name,
                  before || first > length ? first : length, length);
  }
  return format("it %s %s of %s, which has %zu bytes: %zu bytes at offset %lld", verb, side,
                region.name, region.bytes, size, offset);
}

// For writes that nothing watched.
static bool is_margin_intact(const Region& region, size_t bytes) {
  static char untouched[4096];
  if (!untouched[0]) poison(untouched, sizeof untouched);
  return !memcmp(region.start - bytes, untouched, bytes) &&
         !memcmp(region.start + region.bytes, untouched, bytes);
}

static void poison_margins(const Region& region, size_t bytes) {
  poison(region.start - bytes, bytes);
  poison(region.start + region.bytes, bytes);
}

}  // namespace waveport
