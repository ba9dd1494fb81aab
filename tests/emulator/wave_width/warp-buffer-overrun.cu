// The sum of each block of 1,024 threads.

__global__ void broken(const int* x, int* y) {
  __shared__ int part[32];
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (lane == 0) part[warp] = sum;
  __syncthreads();
  sum = part[lane];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__global__ void fixed(const int* x, int* y) {
  __shared__ int part[32];
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (lane == 0) part[warp] = sum;
  __syncthreads();
  sum = lane < blockDim.x / warpSize ? part[lane] : 0;
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__global__ void harmless(const int* x, int* y) {
  __shared__ int part[32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = 32 / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (lane == 0) part[warp] = sum;
  __syncthreads();
  sum = part[lane];
  for (int offset = 32 / 2; offset > 0; offset /= 2) sum += __shfl_xor(sum, offset);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
