#include <cuda_runtime.h>
#include <stdio.h>

#include "ops.h"

int main() {
  float *rows, *sums;
  cudaMallocManaged(&rows, 2 * 200 * sizeof(float));
  cudaMallocManaged(&sums, 2 * sizeof(float));
  for (int index = 0; index < 400; ++index) rows[index] = 1;
  sum_rows(rows, sums, 2, 200);
  cudaDeviceSynchronize();
  printf("the sums are %g and %g\n", sums[0], sums[1]);
  return sums[0] != 200 || sums[1] != 200;
}
