// The sum of each block.

__global__ void broken(const int* x, int* y) {
  __shared__ int part[32];
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 0; warp < blockDim.x / 32; ++warp) y[blockIdx.x] += part[warp];
}

__global__ void fixed(const int* x, int* y) {
  __shared__ int part[32];
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 0; warp < blockDim.x / warpSize; ++warp) y[blockIdx.x] += part[warp];
}

__global__ void harmless(const int* x, int* y) {
  __shared__ int part[1024 / 32];
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 0; warp < blockDim.x / warpSize; ++warp) y[blockIdx.x] += part[warp];
}
