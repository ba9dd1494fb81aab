// Shared memory: poisoned for each block, with margins that show an overrun.
#include <string.h>

namespace waveport {

// Huge, hugely negative and NaN in turn, so that no maximum, minimum or sum hides an unwritten slot.
static void poison(void* memory, size_t bytes) {
  const uint64_t words[] = {0x7f7f7f7f7f7f7f7f, 0xfefefefefefefefe, 0xffffffffffffffff};
  char* start = static_cast<char*>(memory);
  size_t done = bytes < sizeof words ? bytes : sizeof words;
  memcpy(start, words, done);
  for (; done < bytes; done *= 2) memcpy(start + done, start, done < bytes - done ? done : bytes - done);
}

// A variable lies between two margins, after this record.
struct SharedVariable {
  static constexpr size_t margin = 1024, offset = 2 * margin;
  const char* name;
  size_t bytes;
  bool claimed;
  SharedVariable* next;

  char* data() { return reinterpret_cast<char*>(this) + offset; }

  void reset() {
    poison(data() - margin, margin);
    poison(data(), bytes);
    poison(data() + bytes, margin);
  }

  bool overrun() {
    static char untouched[margin];
    if (!untouched[0]) poison(untouched, margin);
    return memcmp(data() - margin, untouched, margin) || memcmp(data() + bytes, untouched, margin);
  }
};

class SharedMemory {
 public:
  SharedVariable* allocate(size_t bytes, size_t alignment, const char* name) {
    const size_t unit = SharedVariable::offset;
    if (alignment > unit) not_emulated("shared memory aligned to more than 2048 bytes");
    void* memory = aligned_alloc(unit, (bytes / unit + 3) * unit);
    if (!memory) fault("%s needs %zu bytes of shared memory", name, bytes);
    auto* variable = static_cast<SharedVariable*>(memory);
    *variable = {name, bytes, false, nullptr};
    return variable;
  }

  // No declaration is passed for a variable outside a function, so every block gets it.
  void add_global(SharedVariable* variable) {
    variable->next = globals_;
    globals_ = variable;
  }

  SharedVariable* dynamic() {
    if (!dynamic_) dynamic_ = allocate(256 << 10, 1, "the dynamic shared memory");
    return dynamic_;
  }

  void begin_block(size_t dynamic_bytes) {
    dynamic()->bytes = dynamic_bytes;
    used_ = 0;
    claim(dynamic_);
    for (auto* variable = globals_; variable; variable = variable->next) variable->reset();
  }

  void claim(SharedVariable* variable) {
    variable->reset();
    variable->claimed = true;
    variable->next = claimed_;
    claimed_ = variable;
    used_ += variable->bytes;
  }

  void end_block() {
    each([](SharedVariable& variable) {
      if (variable.overrun())
        fault("block %u,%u,%u wrote outside %s, which has %zu bytes", blockIdx.x, blockIdx.y,
              blockIdx.z, variable.name, variable.bytes);
      variable.claimed = false;
    });
    claimed_ = nullptr;
  }

  size_t used() const { return used_; }

  template <class Visit> void each(Visit visit) {
    for (auto* variable = claimed_; variable; variable = variable->next) visit(*variable);
    for (auto* variable = globals_; variable; variable = variable->next) visit(*variable);
  }

 private:
  SharedVariable *claimed_, *globals_, *dynamic_;
  size_t used_;
};

static SharedMemory shared_memory;

void* static_shared(size_t bytes, size_t alignment, const char* name, bool in_function) {
  SharedVariable* variable = shared_memory.allocate(bytes, alignment, name);
  if (!in_function) shared_memory.add_global(variable);
  return variable->data();
}

void* dynamic_shared() { return shared_memory.dynamic()->data(); }

bool is_shared(const volatile void* address) {
  bool found = false;
  shared_memory.each([&](SharedVariable& variable) {
    found |= uintptr_t(address) - uintptr_t(variable.data()) < variable.bytes;
  });
  return found;
}

}  // namespace waveport
