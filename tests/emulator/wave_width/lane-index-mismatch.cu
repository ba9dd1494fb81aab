// The sum of each block.

__global__ void broken(const int* x, int* y) {
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  const int lane = threadIdx.x % 32;
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (lane == 0) atomicAdd(&y[blockIdx.x], sum);
}

__global__ void fixed(const int* x, int* y) {
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  const int lane = threadIdx.x % warpSize;
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (lane == 0) atomicAdd(&y[blockIdx.x], sum);
}

__global__ void harmless(const int* x, int* y) {
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  const int lane = threadIdx.x % 32;
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (lane == 0) atomicAdd(&y[blockIdx.x], sum);
}
