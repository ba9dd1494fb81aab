// Stacks, and the switch between them.
#include <sys/mman.h>
#include <waveport/machine.h>

#if defined(__x86_64__) && !defined(WAVEPORT_PORTABLE_SWITCH)
#define WAVEPORT_OWN_SWITCH
// swapcontext makes a system call for the signal mask; this saves only what a call must preserve.
extern "C" void waveport_switch(void** save, void* load);
asm(R"(
  .text
  .hidden waveport_switch
  .globl waveport_switch
waveport_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");
#else
#include <ucontext.h>
#endif

namespace waveport {

// The record that a frame pointer points at, on x86-64 and AArch64 alike.
struct Frame {
  const Frame* caller;
  uintptr_t return_address;
};
#define WAVEPORT_THIS_FRAME static_cast<const waveport::Frame*>(__builtin_frame_address(0))

class Fiber {
 public:
  static constexpr int most = 1024;

  const Frame* outermost;

  // Whether an address is on the stack of any fiber.
  static bool holds(const volatile void* address) {
    return uintptr_t(address) - uintptr_t(stacks_) < most * (guard + usable);
  }

  // The next switch to this fiber calls `entry`, which must not return.
  void restart(void (*entry)()) {
    if (!stack_) allocate();
#ifdef WAVEPORT_OWN_SWITCH
    const int saved_registers = 6;
    void** top = reinterpret_cast<void**>(stack_ + size_) - 2;
    top[0] = reinterpret_cast<void*>(entry);
    top[1] = nullptr;  // as its return address
    context_ = top - saved_registers;
#else
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack_;
    context_.uc_stack.ss_size = size_;
    makecontext(&context_, entry, 0);
#endif
  }

  void switch_to(Fiber& next) {
#ifdef WAVEPORT_OWN_SWITCH
    waveport_switch(&context_, next.context_);
#else
    swapcontext(&context_, &next.context_);
#endif
  }

 private:
  void allocate() {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    static unsigned allocated;
    if (!allocated) stacks_ = (char*)mmap(nullptr, most * (guard + usable), PROT_NONE, flags, -1, 0);
    stack_ = stacks_ + allocated * (guard + usable) + guard;
    if (stacks_ == MAP_FAILED || mprotect(stack_, usable, PROT_READ | PROT_WRITE))
      not_emulated("the memory limit leaves no room for a thread's stack");
    // Stacks that all ended on a page boundary would compete for the same cache sets.
    size_ = usable - allocated++ * 448 % 4096;
  }

  static constexpr size_t guard = 64 << 10, usable = 512 << 10;
  static inline char* stacks_ = reinterpret_cast<char*>(uintptr_t(1) << 63);  // none yet

  char* stack_;
  size_t size_;
#ifdef WAVEPORT_OWN_SWITCH
  void* context_;
#else
  ucontext_t context_;
#endif
};

}  // namespace waveport
