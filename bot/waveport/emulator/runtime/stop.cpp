// Ends the program with a line that outcome.py reads.
#include <cxxabi.h>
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

// Stands for a function that the source declares and does not define.
extern "C" void waveport_absent(const char* symbol) {
  const char* name = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  char what[512];
  snprintf(what, sizeof what, "it calls %.300s, which its source does not define",
           name && *symbol == '_' ? name : symbol);
  not_emulated(what);
}

void trap() { fault("the kernel trapped"); }

}  // namespace waveport
