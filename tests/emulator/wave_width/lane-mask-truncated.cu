// For each thread, how many threads before it in its group of 32 hold an odd number.

__global__ void broken(const int* x, int* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned odd = __ballot(x[i] & 1);
  y[i] = __popc(odd & ((1u << (threadIdx.x % 32)) - 1));
}

__global__ void fixed(const int* x, int* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % warpSize;
  unsigned long long odd = __ballot(x[i] & 1);
  y[i] = __popcll((odd & ((1ull << lane) - 1)) >> (lane & 32));
}

__global__ void harmless(const int* x, int* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned odd = __ballot(x[i] & 1) >> (threadIdx.x % warpSize & 32);
  y[i] = __popc(odd & ((1u << (threadIdx.x % 32)) - 1));
}
