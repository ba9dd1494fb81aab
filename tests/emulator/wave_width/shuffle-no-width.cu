// Each row of 32 is filled with its first number.

__global__ void broken(const int* x, int* y) {
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  int first = lane == 0 ? x[row * 32] : 0;
  y[row * 32 + lane] = __shfl(first, 0);
}

__global__ void fixed(const int* x, int* y) {
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  int first = lane == 0 ? x[row * 32] : 0;
  y[row * 32 + lane] = __shfl(first, 0, 32);
}

__global__ void harmless(const int* x, int* y) {
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  int first = lane == 0 ? x[row * 32] : 0;
  for (int offset = 16; offset > 0; offset /= 2) first += __shfl_xor(first, offset);
  y[row * 32 + lane] = first;
}
