// Ends the program with a line that outcome.py reads.
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <waveport/machine.h>

namespace waveport {

static bool in_kernel;

static void report(const char* verdict, const char* reason, bool name_thread) {
  fflush(stdout);
  fprintf(stderr, "\nwaveport-emulator: %s: %s", verdict, reason);
  if (name_thread)
    fprintf(stderr, " (block %u,%u,%u, thread %u,%u,%u)", blockIdx.x, blockIdx.y, blockIdx.z,
            threadIdx.x, threadIdx.y, threadIdx.z);
  fputc('\n', stderr);
}

[[noreturn]] __attribute__((format(printf, 1, 2))) static void fault(const char* format, ...) {
  char reason[512];
  va_list values;
  va_start(values, format);
  vsnprintf(reason, sizeof reason, format, values);
  va_end(values);
  report("fault", reason, in_kernel);
  _exit(96);
}

void not_emulated(const char* what) {
  report("not emulated", what, false);
  _exit(97);
}

void trap() { fault("the kernel trapped"); }

static void on_signal(int number) {
  if (!in_kernel) {
    raise(number);  // the handler was reset, so this is the host program's ordinary crash
    return;
  }
  if (number == SIGFPE) fault("the kernel divided an integer by zero");
  if (number == SIGABRT) fault("an assertion failed in the kernel, or it aborted");
  if (number == SIGILL || number == SIGTRAP) trap();
  fault("the kernel used an invalid address or overflowed its stack");
}

static void catch_signals() {
  static char own_stack[1 << 16];
  stack_t stack{own_stack, 0, sizeof own_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (int number : numbers) sigaction(number, &action, nullptr);
}

}  // namespace waveport
