// The sum of each block.

__global__ void broken(const int* x, int* y) {
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&y[blockIdx.x], sum);
}

__global__ void fixed(const int* x, int* y) {
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&y[blockIdx.x], sum);
}

__global__ void harmless(const int* x, int* y) {
  __shared__ int sums[1024];
  const int t = threadIdx.x;
  sums[t] = x[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int s = blockDim.x / 2; s > 32; s /= 2) {
    if (t < s) sums[t] += sums[t + s];
    __syncthreads();
  }
  if (t < 32) {
    volatile int* tail = sums;
    tail[t] += tail[t + 32];
    tail[t] += tail[t + 16];
    tail[t] += tail[t + 8];
    tail[t] += tail[t + 4];
    tail[t] += tail[t + 2];
    tail[t] += tail[t + 1];
  }
  if (t == 0) y[blockIdx.x] = sums[0];
}
