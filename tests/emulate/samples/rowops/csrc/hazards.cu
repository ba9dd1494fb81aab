#include <c10/util/Half.h>
#include <cuda_fp16.h>
#include <mma.h>

__global__ void fill_kernel(float* values) {
  const at::Half one = __float2half(1);
  values[threadIdx.x] = __half2float(one.operator __half());
}

__global__ void multiply_kernel() {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
  nvcuda::wmma::fill_fragment(sums, 0.0f);
}

extern "C" void fill(float* values, int blocks, int threads) { fill_kernel<<<blocks, threads>>>(values); }
extern "C" void multiply() { multiply_kernel<<<1, 64>>>(); }
