#include <cuda_runtime.h>
#include <stdexcept>
void require(int dev) {
  int ws = 0;
  cudaDeviceGetAttribute(&ws, cudaDevAttrWarpSize, dev);
  if (ws != 32)  // expect: warp-size-constant #a
    throw std::runtime_error("only 32-lane devices");  // expect: warp-size-constant #a
}
