// Loads a kernel that its object left out, at its first launch. See emulator/on_demand.py.
#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <waveport/machine.h>

#include <string>

namespace {

struct Slot {
  void* kernel;
  char unit[1];  // then the kernel's name

  const char* name() const { return unit + strlen(unit) + 1; }
};

// A name may be too long for a file. stand_ins/kernels.py gives the same number.
uint64_t number_of(const char* name) {
  uint64_t number = 0;
  while (*name) number = number * 1000003 + *name++;
  return number;
}

void compile(const std::string& toolkit, const Slot& slot) {
  const std::string program = toolkit + "/bin/waveport-kernels";
  const char* words[] = {program.c_str(), slot.unit, slot.name(), nullptr};
  pid_t child;
  if (posix_spawn(&child, words[0], nullptr, nullptr, const_cast<char**>(words), environ)) return;
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// Python loads a library privately, and with it this one, whose variables the kernels need.
void share_runtime() {
  Dl_info own;
  if (dladdr((void*)&share_runtime, &own)) dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

}  // namespace

extern "C" [[gnu::visibility("hidden")]] void* waveport_load_kernel(Slot* slot) {
  const char* toolkit = getenv("WAVEPORT_TOOLKIT");
  if (!toolkit) waveport::not_emulated("its kernels can be loaded only under `waveport emulate`");
  const std::string path =
      std::string(toolkit) + "/kernels/" + slot->unit + '/' + std::to_string(number_of(slot->name()));
  if (access(path.c_str(), F_OK)) compile(toolkit, *slot);
  share_runtime();
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library && (slot->kernel = dlsym(library, slot->name()))) return slot->kernel;
  char reason[1024] = "a kernel could not be compiled";
  if (!access(path.c_str(), F_OK)) snprintf(reason, sizeof reason, "a kernel did not load: %s", dlerror());
  if (FILE* file = fopen((path + ".reason").c_str(), "r")) fgets(reason, sizeof reason, file);
  waveport::not_emulated(reason);
}

#ifdef __x86_64__
// The slot comes in r11, and the kernel's arguments are still to be passed on.
asm(R"(
  .text
  .globl waveport_bind_kernel
  .type waveport_bind_kernel, @function
waveport_bind_kernel:
  push %rbp; mov %rsp, %rbp
  push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9
  sub $128, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 16*\n(%rsp)
  .endr
  mov %r11, %rdi
  call waveport_load_kernel
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16*\n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi
  pop %rbp
  jmp *%rax
)");
#endif
