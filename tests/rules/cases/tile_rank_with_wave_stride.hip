#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void l1(const float* x, float* y, int n) {
  auto tile = cg::tiled_partition<32>(cg::this_thread_block());  // expect: lane-index-mismatch #a
  const int row = blockIdx.x * tile.meta_group_size() + tile.meta_group_rank();  // allow
  float s = 0;
  for (int i = tile.thread_rank(); i < n; i += warpSize) s += fabsf(x[row * n + i]);  // expect: lane-index-mismatch #a
  for (int o = 16; o; o >>= 1) s += tile.shfl_down(s, o);  // allow
  if (tile.thread_rank() == 0) y[row] = s;
}
