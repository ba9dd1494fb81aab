#include <cufft.h>
#include <mma.h>

__global__ void plain(int* y) { y[threadIdx.x] = 1; }

__global__ void on_matrix_cores(int* y) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, int> sums;
  nvcuda::wmma::fill_fragment(sums, 1);
  *y = sums.x[0];
}

__global__ void waits(int* y) { asm volatile("cp.async.wait_all;"); }

void run(int form, int* y) {
  if (form == 0) plain<<<1, 64>>>(y);
  if (form == 1) on_matrix_cores<<<1, 64>>>(y);
  if (form == 2) waits<<<1, 64>>>(y);
}

void transform(int* y) {
  cufftHandle plan;
  cufftPlan1d(&plan, 64, CUFFT_C2C, 1);
}
