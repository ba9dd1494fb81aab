#include <hip/hip_runtime.h>
struct Plan {
  int threads;
  explicit Plan(int warps) : threads(warps * warpSize) {}  // expect: warp-size-not-constant
};
int blocks(const Plan& p, int n) { return (n + p.threads - 1) / p.threads; }
