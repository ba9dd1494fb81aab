// Says what happened and on which line: in the log that log.py reads, and on standard error.
#include <cxxabi.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace waveport {

static bool in_kernel;

static const char* variable(const char* name, const char* otherwise) {
  const char* value = getenv(name);
  return value ? value : otherwise;
}

// They are read at the first launch.
struct Settings {
  bool races, host_pointers, quiet;
  bool blocks_reversed, waves_reversed, lanes_reversed;
  double most_threads;

  void read() {
    races = *variable("WAVEPORT_EMULATOR_RACES", "1") != '0';
    host_pointers = *variable("WAVEPORT_EMULATOR_HOST_POINTERS", "0") == '1';
    quiet = *variable("WAVEPORT_EMULATOR_QUIET", "0") == '1';
    most_threads = atof(variable("WAVEPORT_EMULATOR_MOST_THREADS", "inf"));
    const char* reversed = variable("WAVEPORT_EMULATOR_ORDER", "");
    blocks_reversed = strstr(reversed, "blocks");
    waves_reversed = strstr(reversed, "waves");
    lanes_reversed = strstr(reversed, "lanes");
  }
};
static Settings settings;

// A line of the project, as assembly.py writes it.
struct Line {
  uint16_t number;  // among the lines that were met; 0 until then
  bool waits;       // it polls in a loop that does nothing else
  bool block_scoped;  // it has run an atomic such as atomicAdd_block
  char place[1];    // "path:line"
};
static Line nowhere{0, false, false, ""};

// assembly.py follows each call in the project's code with an instruction that points at its line.
static inline Line* line_of_call(uintptr_t return_address) {
  auto* code = reinterpret_cast<const char*>(return_address);
  int32_t distance;
#ifdef __x86_64__
  if (memcmp(code, "\x0f\x1f\x05", 3)) return nullptr;
  memcpy(&distance, code + 3, 4);
  return (Line*)(code + 7 + distance);
#else
  if (memcmp(code, "\x02\x00\x00\x14", 4)) return nullptr;
  memcpy(&distance, code + 4, 4);
  return (Line*)(code + 4 + distance);
#endif
}

// The innermost line of the project that the running thread is on.
__attribute__((noinline)) static Line* current_line() {
  for (auto* frame = WAVEPORT_THIS_FRAME; Fiber::holds(frame); frame = frame->caller) {
    if (!frame->return_address) break;
    if (Line* line = line_of_call(frame->return_address)) return line;
  }
  return &nowhere;
}

__attribute__((format(printf, 1, 2))) static std::string format(const char* pattern, ...) {
  char text[4096];
  va_list values;
  va_start(values, pattern);
  vsnprintf(text, sizeof text, pattern, values);
  va_end(values);
  return text;
}

static std::string quoted(const char* text) {
  std::string json = "\"";
  for (; *text; ++text) {
    const unsigned char letter = *text;
    if (letter < ' ' || letter == '"' || letter == '\\') json += format("\\u%04x", letter);
    else json += letter;
  }
  return json + '"';
}

struct Event {
  const char* kind;
  std::string text;
  const Line* line = &nowhere;
  const Line* other = &nowhere;
  const char* order = "";  // of a race: what to reverse, to see whether it matters

  std::string sentence() const { return *line->place ? line->place + (": " + text) : text; }

  void log() const {
    const char* path = getenv("WAVEPORT_EMULATOR_LOG");
    const int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    if (file < 0) return;
    std::string json = format(R"({"kind": "%s", "pid": %d, "order": "%s", )", kind, getpid(), order);
    json += R"("text": )" + quoted(text.c_str()) + R"(, "places": [)";
    if (*line->place) json += quoted(line->place) + (*other->place ? ", " : "");
    if (*other->place) json += quoted(other->place);
    json += "]}\n";
    [[maybe_unused]] const auto written = write(file, json.data(), json.size());
    close(file);
  }

  // For what ends the run or spoils it. outcome.py reads this line.
  void announce() const {
    log();
    fflush(stdout);
    fprintf(stderr, "\nwaveport-emulator: %s: %s\n", kind, sentence().c_str());
  }
};

// A kernel may run before this file's constructors do, or after its destructors.
template <class T> static T& lasting() {
  static T& one = *new T;
  return one;
}

using Said = std::set<std::tuple<int, const void*, const void*>>;

// Whether this has not been said yet.
static bool is_news(int topic, const void* what, const void* other = nullptr) {
  return lasting<Said>().insert({topic, what, other}).second;
}

// One table for each program or library: a byte that is set once a basic block has run, then its lines.
using BlockTables = std::set<std::pair<const char*, const char*>>;

extern "C" void waveport_log_lines() {
  std::string lines[2];
  for (auto [entry, end] : lasting<BlockTables>())
    for (; entry < end; entry += strlen(entry + 1) + 2) (lines[*entry != 0] += entry + 1) += '\n';
  Event{"lines-run", lines[true]}.log();
  Event{"lines-not-run", lines[false]}.log();
}

// From here on, all is said anew.
extern "C" void waveport_begin_test() {
  lasting<Said>().clear();
  for (auto [entry, end] : lasting<BlockTables>())
    for (; entry < end; entry += strlen(entry + 1) + 2) *const_cast<char*>(entry) = 0;
}

static bool logs_lines() { return *variable("WAVEPORT_EMULATOR_LINES", "0") == '1'; }

static std::string thread_name() {
  return format("block %u,%u,%u, thread %u,%u,%u", blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x,
                threadIdx.y, threadIdx.z);
}

[[noreturn]] static void fault(std::string text, const Line* line = &nowhere,
                               const Line* other = &nowhere) {
  if (in_kernel) text += " (" + thread_name() + ")";
  Event{"fault", text, line, other}.announce();
  if (logs_lines()) waveport_log_lines();
  _exit(96);
}

void not_emulated(const char* what) {
  Event{"not-emulated", what}.announce();
  _exit(97);
}

void not_built(const char* why) {
  Event{"not-built", why}.announce();
  _exit(98);
}

// Stands for a function that the source declares and does not define.
extern "C" void waveport_absent(const char* symbol) {
  const char* name = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  name = name && *symbol == '_' ? name : symbol;
  not_emulated(format("it calls %.300s, which its source does not define", name).c_str());
}

void trap() { fault("the kernel trapped", current_line()); }

}  // namespace waveport
