// A program of many cases, so that they share one build. Its argument names the one to run.
#include <cstdio>
#include <cstring>

struct Case {
  static inline Case* last;
  const char* name;
  void (*run)();
  Case* previous = last;
  Case(const char* name, void (*run)()) : name(name), run(run) { last = this; }
};

#define HOST_CASE(name)                        \
  void host_##name();                          \
  Case case_##name(#name, host_##name);        \
  void host_##name()

#define KERNEL_CASE(name, ...)                                     \
  __device__ void kernel_##name(int t, int lane);                  \
  __global__ void enter_##name() { kernel_##name(threadIdx.x, threadIdx.x % warpSize); } \
  HOST_CASE(name) { enter_##name<<<__VA_ARGS__>>>(); }             \
  __device__ void kernel_##name(int t, int lane)

#define EXPECT(...) \
  ((__VA_ARGS__) ? (void)0 : (printf("line %d, thread %u: %s\n", __LINE__, threadIdx.x, #__VA_ARGS__), exit(1)))

int main(int, char** arguments) {
  for (Case* each = Case::last; each; each = each->previous)
    if (!strcmp(each->name, arguments[1])) return each->run(), 0;
  return 2;
}
