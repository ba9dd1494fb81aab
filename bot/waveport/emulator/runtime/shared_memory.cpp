// Shared memory: poisoned for each block, with margins that show an overrun.

namespace waveport {

// A variable lies between two margins, after this record.
struct SharedVariable {
  static constexpr size_t margin = 1024, offset = 2 * margin;
  Region* region;
  bool claimed;
  SharedVariable* next;

  void reset() {
    poison(region->start, region->bytes);
    poison_margins(*region, margin);
  }
};

class SharedMemory {
 public:
  SharedVariable* allocate(size_t bytes, size_t alignment, const char* name) {
    const size_t unit = SharedVariable::offset;
    if (alignment > unit) not_emulated("shared memory aligned to more than 2048 bytes");
    char* memory = static_cast<char*>(aligned_alloc(unit, (bytes / unit + 3) * unit));
    if (!memory) fault(format("%s needs %zu bytes of shared memory", name, bytes));
    const Region region{memory + unit, bytes, SharedVariable::margin, Region::shared, true, name};
    return new (memory) SharedVariable{regions().add(region), false, nullptr};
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

  bool is_dynamic(const volatile void* address) {
    return uintptr_t(address) - uintptr_t(dynamic()->region->start) < 256 << 10;
  }

  void begin_launch(size_t dynamic_bytes) {
    Region& region = *dynamic()->region;
    if (dynamic_bytes != region.bytes) region.forget();
    region.bytes = dynamic_bytes;
  }

  void begin_block() {
    used_ = 0;
    claim(dynamic_);
    for (auto* variable = globals_; variable; variable = variable->next) variable->reset();
  }

  void claim(SharedVariable* variable) {
    variable->reset();
    variable->claimed = true;
    variable->next = claimed_;
    claimed_ = variable;
    used_ += variable->region->bytes;
  }

  void end_block() {
    each([](const Region& region) {
      if (!is_margin_intact(region, SharedVariable::margin))
        fault(format("block %u,%u,%u wrote outside %s, which has %zu bytes", blockIdx.x, blockIdx.y,
                     blockIdx.z, region.name, region.bytes));
    });
    for (; claimed_; claimed_ = claimed_->next) claimed_->claimed = false;
  }

  size_t used() const { return used_; }

  template <class Visit> void each(Visit visit) {
    for (auto* variable = claimed_; variable; variable = variable->next) visit(*variable->region);
    for (auto* variable = globals_; variable; variable = variable->next) visit(*variable->region);
  }

 private:
  SharedVariable *claimed_, *globals_, *dynamic_;
  size_t used_;
};

static SharedMemory shared_memory;

void* static_shared(size_t bytes, size_t alignment, const char* name, bool in_function) {
  SharedVariable* variable = shared_memory.allocate(bytes, alignment, name);
  if (!in_function) shared_memory.add_global(variable);
  return variable->region->start;
}

void* dynamic_shared() { return shared_memory.dynamic()->region->start; }

bool is_shared(const volatile void* address) {
  bool found = false;
  shared_memory.each([&](const Region& region) { found |= region.holds(address, 1); });
  return found;
}

}  // namespace waveport
