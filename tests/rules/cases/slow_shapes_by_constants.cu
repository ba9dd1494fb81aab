#include <cuda_runtime.h>
constexpr int kT = 64, kMinBlocks = 6, kDim = 32;
__global__ __launch_bounds__(kT, kMinBlocks) void inc(int* p) { p[blockIdx.x * kT + threadIdx.x]++; }  // expect: launch-bounds-min-blocks
__global__ void tr(const float* a, float* b) {
  __shared__ float t[kDim][kDim];  // expect: lds-bank-conflict #a
  t[threadIdx.y][threadIdx.x] = a[threadIdx.y * kDim + threadIdx.x];
  __syncthreads();
  b[threadIdx.y * kDim + threadIdx.x] = t[threadIdx.x][threadIdx.y];  // expect: lds-bank-conflict #a
}
__global__ void px(float* p) { p[(blockIdx.x * 3 + threadIdx.y) * 32 + threadIdx.x] = 0; }
void go(float* p, int n) {
  const dim3 block{32, 3};  // expect: block-size-partial-wave #b
  px<<<(n + 95) / 96, block>>>(p);  // expect: block-size-partial-wave #b
}
