// nvcc keeps these whole, and has the tests of floats on the host with no include.
__global__ void halve(int* x, int n, unsigned char c, long long big) {
  static_assert(sizeof(max(c, n)) == sizeof(int), "no double");
  x[min(n - 1, 2 * blockDim.x)] = max(big, n) % 7 + min(threadIdx.x, 3) % 2;
}
bool is_sound(float x) { return isfinite(x) && !signbit(x); }
