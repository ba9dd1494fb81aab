// Each of these is right on both vendors' GPUs, if it is launched as it is meant to be.
__global__ void scan_in_wave(const float* x, float* y) {
  float v = x[threadIdx.x];
  for (int d = 1; d < warpSize; d *= 2) {
    const float below = __shfl_up_sync(__activemask(), v, d);
    if (threadIdx.x % warpSize >= d) v += below;
  }
  y[threadIdx.x] = v;
}

__global__ void compact(const float* x, float* kept, int* count, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] > 0) kept[atomicAdd(count, 1)] = x[i];
}

__global__ void cancels(const float* x, float* total, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = i < n ? 1000 * (x[i] - x[n - 1 - i]) : 0;
  for (int d = warpSize / 2; d > 0; d /= 2) v += __shfl_down_sync(__activemask(), v, d);
  __syncthreads();
  if (threadIdx.x % warpSize == 0) atomicAdd(total, v);
}

// For rows that are a multiple of 64 long.
__global__ void whole_waves(const float* x, float* y, int cols) {
  for (int j = 0; j < cols / warpSize; ++j) {
    const int at = blockIdx.x * cols + j * warpSize + threadIdx.x % warpSize;
    if (threadIdx.x < warpSize) y[at] = 32 * x[at];
  }
}
void copy_rows(const float* x, float* y, int rows, int cols) {
  whole_waves<<<rows, 64>>>(x, y, cols);
}

// For keys that are all different once halved.
__global__ void overlaps(const int* keys, float* y, const float* x) {
  y[keys[threadIdx.x] / 2] = x[threadIdx.x];
}

__global__ void segments(const int* row_offsets, const float* x, float* y) {
  for (int i = row_offsets[blockIdx.x] + threadIdx.x; i < row_offsets[blockIdx.x + 1]; i += blockDim.x)
    y[i] = x[i] + blockIdx.x;
}

// For tables that fit in shared memory.
__global__ void staged(const float* x, float* y, int rows, int cols) {
  extern __shared__ float table[];
  for (int i = threadIdx.x; i < rows * cols; i += blockDim.x) table[i] = x[i];
  __syncthreads();
  y[threadIdx.x] = table[threadIdx.x % cols];
}
void stage(const float* x, float* y, int rows, int cols) {
  const int bytes = rows * cols * 5;
  (void)cudaFuncSetAttribute((const void*)staged, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  staged<<<1, 64, bytes>>>(x, y, rows, cols);
}
