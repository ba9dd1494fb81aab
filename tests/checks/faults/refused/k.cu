__global__ void k(int* y) {
  constexpr int warps = 128 / warpSize;
  y[threadIdx.x] = warps * warpSize;
}
