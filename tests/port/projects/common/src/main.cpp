#include "check.h"

int main() {
  int* values;
  CHECK(cudaMallocManaged(&values, 66 * sizeof(int)));
  for (int i = 0; i < 64; ++i) values[i] = i;
  count_above(values, values + 64, 2);
  return values[64] != 11 || values[65] != 32;
}
