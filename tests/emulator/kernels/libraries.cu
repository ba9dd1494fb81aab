// Every case holds at both widths.
#include <cublas_v2.h>
#include <curand_kernel.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cub/cub.cuh>
#include <cuda/std/type_traits>

#include "cases.h"

using Ints = std::vector<int>;

#define TWICE(call, ...)                                               \
  do {                                                                 \
    size_t bytes = 0;                                                  \
    void* storage;                                                     \
    EXPECT(!cub::call(nullptr, bytes, __VA_ARGS__) && bytes);          \
    EXPECT(!cudaMalloc(&storage, bytes) && !cub::call(storage, bytes, __VA_ARGS__)); \
  } while (0)

HOST_CASE(device_wide_cub) {
  int in[] = {3, -1, 3, 3, 0}, ranks[] = {0, 1, 2, 3, 4}, ends[] = {0, 2, 5}, one;
  Ints out(5), more(5);
  TWICE(DeviceReduce::Sum, in, &one, 5);
  EXPECT(one == 8);
  cub::KeyValuePair<int, int> least;
  TWICE(DeviceReduce::ArgMin, in, &least, 5);
  EXPECT(least.key == 1 && least.value == -1);
  TWICE(DeviceScan::ExclusiveSum, in, out.data(), 5);
  EXPECT(out == Ints{0, 3, 2, 5, 8});
  TWICE(DeviceRadixSort::SortPairs, in, out.data(), ranks, more.data(), 5);
  EXPECT(out == Ints{-1, 0, 3, 3, 3} && more == Ints{1, 4, 0, 2, 3});
  TWICE(DeviceSegmentedRadixSort::SortKeysDescending, in, out.data(), 5, 2, ends, ends + 1);
  EXPECT(out == Ints{3, -1, 3, 3, 0});
  TWICE(DeviceSegmentedReduce::Max, cub::CountingInputIterator<int>(7), out.data(), 2, ends, ends + 1);
  EXPECT(out[0] == 8 && out[1] == 11);
  TWICE(DevicePartition::If, in, out.data(), &one, 5, [](int x) { return x < 1; });
  EXPECT(one == 2 && out == Ints{-1, 0, 3, 3, 3});
  TWICE(DeviceRunLengthEncode::Encode, in, out.data(), more.data(), &one, 5);
  EXPECT(one == 4 && out[2] == 3 && more[2] == 2);
  TWICE(DeviceHistogram::HistogramEven, in, out.data(), 3, 0, 4, 5);
  EXPECT(out[0] == 1 && out[1] == 3);
  float reals[] = {1.5f, -2, -0.5f}, spare[3];
  cub::DoubleBuffer<float> keys(reals, spare);
  TWICE(DeviceRadixSort::SortKeys, keys, 3);
  EXPECT(keys.Current()[0] == -2 && keys.Current()[1] == -0.5f);
}

__global__ void count_down(int* y) { y[threadIdx.x] = 100 - threadIdx.x; }

HOST_CASE(thrust_shares_memory_with_kernels) {
  static_assert(cuda::std::is_same_v<int, signed>);
  thrust::device_vector<int> values(100);
  count_down<<<1, 100>>>(thrust::raw_pointer_cast(values.data()));
  thrust::sort(thrust::cuda::par.on(0), values.begin(), values.begin() + 50);
  EXPECT(values[0] == 51 && thrust::reduce(values.begin(), values.end()) == 5050);
}

KERNEL_CASE(random_numbers, 1, 2) {
  curandState xorwow, ahead;
  curand_init(1234, t, 0, &xorwow);
  EXPECT(fabsf(curand_uniform(&xorwow) - (t ? 0.820181f : 0.145468f)) < 1e-6f);
  curand_init(1234, t, 1, &ahead);
  EXPECT(curand(&ahead) == curand(&xorwow));

  // Random123's known answer for a key and a counter of 0.
  curandStatePhilox4_32_10_t philox;
  curand_init(0, 0, 0, &philox);
  EXPECT(curand4(&philox) == make_uint4(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  float sum = 0, squares = 0;
  for (int i = 0; i < 2000; ++i) {
    const float x = curand_normal(&philox);
    sum += x, squares += x * x;
  }
  EXPECT(fabsf(sum / 2000) < 0.1f && fabsf(squares / 2000 - 1) < 0.1f);
}

HOST_CASE(gemm) {
  const float a[] = {1, 2, 3, 4, 5, 6}, two = 2, zero = 0;
  const half halves[] = {1, 2, 3, 4, 5, 6};
  float c[] = {NAN, NAN, NAN, NAN};
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &two, a, 2, a, 3, &zero, c, 2);
  EXPECT(c[0] == 44 && c[1] == 56 && c[2] == 98 && c[3] == 128);
  cublasGemmStridedBatchedEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 3, &two, halves, CUDA_R_16F, 3, 3, halves,
                             CUDA_R_16F, 3, 0, &two, c, CUDA_R_32F, 1, 1, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  EXPECT(c[0] == 88 + 28 && c[1] == 112 + 64);
  cublasSgemv(handle, CUBLAS_OP_N, 2, 3, &two, a, 2, a, 2, &zero, c, 1);
  EXPECT(c[0] == 70 && c[1] == 88);
  EXPECT(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &two, a, 1, a, 3, &zero, c, 2));
}

#include "ptx.cuh"
