#include "ops.h"

int main() {
  float* values;
  cudaMallocManaged(&values, 100 * sizeof(float));
  values[99] = 2;
  scale(values, 3, 100);
  cudaDeviceSynchronize();
  return values[99] != 6;
}
