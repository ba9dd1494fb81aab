// Turns a kernel's signals into faults, and tells a slow run from one that hangs.
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

namespace waveport {

// A GPU divides by zero without a trap, as AArch64 does, and kernels discard such results.
static void skip_division([[maybe_unused]] ucontext_t* context) {
#ifdef __x86_64__
  greg_t* registers = context->uc_mcontext.gregs;
  auto* code = reinterpret_cast<const unsigned char*>(registers[REG_RIP]);
  while (*code != 0xf6 && *code != 0xf7) ++code;  // prefixes
  const int mode = code[1] >> 6, operand = code[1] & 7;
  code += 2;
  const int base = mode != 3 && operand == 4 ? *code++ & 7 : operand;
  code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  registers[REG_RIP] = greg_t(code);
  registers[REG_RAX] = registers[REG_RDX] = -1;
#endif
}

static void on_fault(int number, siginfo_t* cause, void* context) {
  if (!in_kernel) {
    signal(number, SIG_DFL);  // the host program's ordinary crash
    raise(number);
    return;
  }
  if (number == SIGFPE && cause->si_code == FPE_INTDIV)
    return skip_division(static_cast<ucontext_t*>(context));
  if (number == SIGABRT) fault("an assertion failed in the kernel, or it aborted");
  if (number != SIGSEGV && number != SIGBUS) fault("the kernel trapped");
  fault("the kernel used an invalid address or overflowed its stack");
}

static volatile sig_atomic_t block_finished;

// The run is working if a block finished in the later half of its time. outcome.py reads the last
// word on that when the run is killed.
static void on_tick(int) {
  static long ticks, last_progress;
  static bool was_working;
  ++ticks;
  if (block_finished) last_progress = ticks;
  block_finished = false;
  const bool working = 2 * last_progress > ticks;
  if (working == was_working) return;
  was_working = working;
  const char* line = working ? "\nwaveport-emulator: working\n" : "\nwaveport-emulator: stalled\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line, strlen(line));
}

static void catch_signals() {
  static char own_stack[1 << 16];
  stack_t stack{own_stack, 0, sizeof own_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_ONSTACK | SA_SIGINFO;
  const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (int number : numbers) sigaction(number, &action, nullptr);
  if (settings.quiet) return;

  action.sa_handler = on_tick;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaction(SIGVTALRM, &action, nullptr);
  const itimerval often{{0, 250000}, {0, 250000}};
  setitimer(ITIMER_VIRTUAL, &often, nullptr);
}

}  // namespace waveport
