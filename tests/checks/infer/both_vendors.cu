// Each of these is right on both vendors' GPUs, though its outputs or its launches differ.
#ifdef __HIP_PLATFORM_AMD__
#define W 64
#define DOWN(v, d) __shfl_down(v, d)
#else
#define W 32
#define DOWN(v, d) __shfl_down_sync(~0u, v, d)
#endif

__global__ void any_greatest(const int* x, int* index, int cols) {
  int best = -1, at = 0;
  for (int c = threadIdx.x; c < cols; c += W)
    if (x[blockIdx.x * cols + c] > best) best = x[blockIdx.x * cols + c], at = c;
  for (int d = W / 2; d > 0; d /= 2) {
    const int other = DOWN(best, d), theirs = DOWN(at, d);
    if (other > best) best = other, at = theirs;
  }
  __syncthreads();
  if (threadIdx.x == 0) index[blockIdx.x] = at;
}
void greatest(const int* x, int* index, int rows, int cols) { any_greatest<<<rows, W>>>(x, index, cols); }

__global__ void noise(float* y, int n) {
  unsigned state = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = state; i < n; i += gridDim.x * blockDim.x) y[i] = (state = state * 1664525 + 1) >> 16;
}
void fill_with_noise(float* y, int n) { noise<<<2, 2 * W>>>(y, n); }

template <int LANES>
__global__ void chosen_by_width(const float* x, float* y) {
  float v = x[threadIdx.x];
  for (int d = LANES / 2; d > 0; d /= 2) v += DOWN(v, d);
  if (threadIdx.x % LANES == 0) atomicAdd(y, v);
}
template <int LANES>
void total_with(const float* x, float* y) { chosen_by_width<LANES><<<1, 256>>>(x, y); }
void total(const float* x, float* y) {
  int lanes = 0;
  (void)cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0);
  if (lanes == 64) total_with<64>(x, y);
  else total_with<32>(x, y);
}

#ifdef __HIP_PLATFORM_AMD__
__global__ void only_for_amd(float* y) { y[threadIdx.x] += 1; }
#endif

__global__ void clears(int* y) { y[threadIdx.x] = 0; }
