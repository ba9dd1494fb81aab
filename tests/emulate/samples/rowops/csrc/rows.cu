#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

template <class T> __global__ void row_sum_kernel(const T* rows, float* sums, int length) {
  float sum = 0;
  for (int column = threadIdx.x; column < length; column += blockDim.x)
    sum += rows[blockIdx.x * length + column];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&sums[blockIdx.x], sum);
}

torch::Tensor row_sum(torch::Tensor rows) {
  TORCH_CHECK(rows.is_cuda(), "rows should be on the GPU");
  const at::cuda::CUDAGuard guard(rows.device());
  auto sums = torch::zeros({rows.size(0)}, rows.options().dtype(torch::kFloat));
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, rows.scalar_type(), "row_sum", [&] {
    row_sum_kernel<<<rows.size(0), 128, 0, at::cuda::getCurrentCUDAStream()>>>(
        rows.data_ptr<scalar_t>(), sums.data_ptr<float>(), rows.size(1));
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sums.to(rows.scalar_type());
}
