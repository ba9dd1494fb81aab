// What HIP lacks, or spells otherwise. `main` prints a line for each kernel.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cstdio>

namespace cg = cooperative_groups;
#define ID threadIdx.x

__device__ unsigned noise(unsigned x) { return (x + 1) * 2654435761u ^ x << 23; }

__global__ void dots(unsigned* out) {
  const unsigned a = noise(ID), b = noise(a);
  out[ID] = __dp4a(a, b, 1u) ^ __dp4a(int(a), int(b), 2) << 1 ^ umin(a, b);
}

__global__ void cache_hints(unsigned* out) {
  __stcs(out + ID, ID);
  __nanosleep(10);
  __stwt(out + ID, __ldcg(out + ID) + __ldcs(out + ID));
  __syncthreads();
  atomicAdd_block(out, 1u);
}

__global__ void narrow_floats(unsigned* out) {
  __shared__ __half sums[2];
  __shared__ __nv_bfloat162 pair;
  if (ID < 2) sums[ID] = __float2half(0.f), pair = __float2bfloat162_rn(0.f);
  __syncthreads();
  atomicAdd(&sums[ID % 2], __float2half(ID % 4));
  atomicAdd(&pair, __floats2bfloat162_rn(1.f, 2.f));
  __syncthreads();
  const __nv_bfloat16 other = __shfl_sync(0xffffffff, __float2bfloat16_rn(ID), 3);
  const half2 most = __hmax2(__floats2half2_rn(ID, 9.f), __floats2half2_rn(7.f, ID));
  out[ID] = __half2float(sums[ID % 2]) + __bfloat162float(other) + 3 * __high2float(pair) +
            __low2float(most) + 2 * __high2float(most);
}

__global__ void tiles(unsigned* out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  cg::thread_block_tile<8> eight = cg::tiled_partition<8>(cg::this_thread_block());
  const unsigned v = noise(ID) >> 24;
  out[ID] = cg::reduce(warp, v, cg::plus<unsigned>()) + warp.ballot(v & 1) + eight.ballot(v & 2);
  out[ID] ^= cg::exclusive_scan(eight, v) + cg::reduce(eight, v, cg::greater<unsigned>()) +
             eight.any(v > 240) + 2 * eight.all(v > 20);
}

__global__ void packed(unsigned* out) {
  const unsigned a = ID < 4 ? 0x80007f80 : noise(ID), b = ID % 8 ? noise(a) : a;
  unsigned all[] = {/* every packed intrinsic */};
  for (unsigned each : all) out[ID] = 31 * out[ID] + each;
}

void run(const char* name, void (*kernel)(unsigned*)) {
  unsigned host[96], *out;
  cudaMalloc(&out, sizeof host);
  cudaMemset(out, 0, sizeof host);
  kernel<<<1, 96>>>(out);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  printf("%s", name);
  for (unsigned value : host) printf(" %u", value);
  printf("\n");
}

#define RUN(kernel) run(#kernel, kernel);
int main() { RUN(dots) RUN(cache_hints) RUN(narrow_floats) RUN(tiles) RUN(packed) }
