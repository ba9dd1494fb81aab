// Notes in the emulator's log when a program starts and how it ends, so that each is a test.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <waveport/machine.h>

// For a program in which no source with kernels says it.
namespace waveport {
[[gnu::weak]] extern const Target target{WAVEPORT_TARGET};
}

namespace {

void record(const char* kind, const char* const* words, int count, int status) {
  const char* log = getenv("WAVEPORT_EMULATOR_LOG");
  const int file = log ? open(log, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (file < 0) return;
  char line[4096], *end = line, *const limit = line + sizeof line - 32;
  end += sprintf(end, R"({"kind": "%s", "pid": %d, "parent": %d, "code": %d, "words": [)", kind,
                 getpid(), getppid(), status);
  for (int index = 0; index < count && end < limit; ++index) {
    end += sprintf(end, index ? ", \"" : "\"");
    for (const char* at = words[index]; *at && end < limit; ++at) {
      const unsigned char byte = *at;
      end += sprintf(end, byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    *end++ = '"';
  }
  end += sprintf(end, "]}\n");
  [[maybe_unused]] const auto written = write(file, line, end - line);
  close(file);
}

[[gnu::constructor]] void start(int count, char** words) {
  record("program-start", words, count, 0);
  on_exit([](int status, void*) { record("program-end", nullptr, 0, status & 255); }, nullptr);
}

}  // namespace
