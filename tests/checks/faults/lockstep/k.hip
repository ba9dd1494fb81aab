// As compiled for gfx942, only the volatile form gives what a wave in lockstep would.
#include <hip/hip_runtime.h>

template <class Slot> __device__ int tail(Slot* s, int t) {
  s[t] = t;
  __syncthreads();
  if (t < 16) {
    s[t] += s[t + 16];
    s[t] += s[t + 8];
    s[t] += s[t + 4];
    s[t] += s[t + 2];
    s[t] += s[t + 1];
  }
  __syncthreads();
  return s[0];
}

__device__ int scan(int* s, int t) {
  s[t] = 0;
  s[32 + t] = 1;
  s[32 + t] += s[31 + t];
  s[32 + t] += s[30 + t];
  return s[32 + t];
}

__device__ int exchange(int* s, int t) {
  s[t] = t;
  return s[t ^ 1];
}

__global__ void k(int* y, int form) {
  __shared__ int s[64];
  const int t = threadIdx.x;
  y[t] = form == 0 ? tail<volatile int>(s, t) : form == 1 ? tail(s, t) : form == 2 ? scan(s, t) : exchange(s, t);
}
