#include <hip/hip_runtime.h>
__global__ void spmm(const int* col, const float* B, float* C, int k) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  const int mine = col[row * 32 + threadIdx.x];
  float acc = 0;
  for (int j = 0; j < 32; ++j) {
    const int c = __shfl(mine, j);  // expect: shuffle-no-width
    acc += B[c * k + threadIdx.x];
  }
  C[row * k + threadIdx.x] = acc;
}
void go(const int* col, const float* B, float* C, int rows, int k) {
  dim3 block;
  block.x = 32;
  block.y = 4;
  spmm<<<rows / 4, block>>>(col, B, C, k);
}
