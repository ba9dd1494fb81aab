#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
void gemm_sm90(at::Tensor&); void gemm_ref(at::Tensor&);
static int sm_version() {
  auto* p = at::cuda::getCurrentDeviceProperties();
  return p->major * 10 + p->minor;  // expect: compute-capability-check #a
}
void gemm(at::Tensor& a) {
  if (sm_version() >= 90) gemm_sm90(a);  // expect: compute-capability-check #a
  else gemm_ref(a);
}
