#include <cuda_runtime.h>
#include <cassert>
#define HAS_BF16 (__CUDA_ARCH__ >= 800)  // expect: cuda-arch-guard #a
__device__ float widen(unsigned short b) {
#if HAS_BF16  // expect: cuda-arch-guard #a
  return __uint_as_float(unsigned(b) << 16);
#else  // allow
  assert(false);  // expect: cuda-arch-guard #a
  return 0.f;
#endif
}
