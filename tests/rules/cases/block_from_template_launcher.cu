#ifdef USE_ROCM
constexpr int WARP = 64;  // allow
#else
constexpr int WARP = 32;
#endif
template <int NW> __global__ void k(float* x) { x[blockIdx.x * NW * WARP + threadIdx.x] = 0; }
template <int NW> void launch(float* x, int n) { k<NW><<<n, NW * WARP>>>(x); }  // expect: block-too-large #a
void dispatch(float* x, int n, int d) {
  if (d <= 1024) launch<8>(x, n);
  else launch<32>(x, n);  // expect: block-too-large #a
}
