// Plain GEMM, and the simplest calls around it. Sums are made in double precision.
#pragma once
#include <hip/hip_fp16.h>

#define WAVEPORT_BLAS_STATUSES(X)                                                                  \
  X(SUCCESS) X(NOT_INITIALIZED) X(ALLOC_FAILED) X(INVALID_VALUE) X(MAPPING_ERROR) X(EXECUTION_FAILED) \
  X(INTERNAL_ERROR) X(NOT_SUPPORTED) X(ARCH_MISMATCH) X(HANDLE_IS_NULLPTR) X(INVALID_ENUM) X(UNKNOWN)
#define WAVEPORT_BLAS_STATUS(name) HIPBLAS_STATUS_##name,
#define WAVEPORT_BLAS_STATUS_NAME(name) "HIPBLAS_STATUS_" #name,
enum hipblasStatus_t { WAVEPORT_BLAS_STATUSES(WAVEPORT_BLAS_STATUS) };
enum hipblasOperation_t { HIPBLAS_OP_N = 111, HIPBLAS_OP_T, HIPBLAS_OP_C };
enum hipblasPointerMode_t { HIPBLAS_POINTER_MODE_HOST, HIPBLAS_POINTER_MODE_DEVICE };
enum hipblasGemmAlgo_t { HIPBLAS_GEMM_DEFAULT = 160 };
enum hipblasMath_t {
  HIPBLAS_DEFAULT_MATH, HIPBLAS_XF32_XDL_MATH, HIPBLAS_PEDANTIC_MATH, HIPBLAS_TF32_TENSOR_OP_MATH,
  HIPBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, HIPBLAS_TENSOR_OP_MATH
};
enum hipblasComputeType_t {
  HIPBLAS_COMPUTE_16F, HIPBLAS_COMPUTE_16F_PEDANTIC, HIPBLAS_COMPUTE_32F, HIPBLAS_COMPUTE_32F_PEDANTIC,
  HIPBLAS_COMPUTE_32F_FAST_16F, HIPBLAS_COMPUTE_32F_FAST_16BF, HIPBLAS_COMPUTE_32F_FAST_TF32,
  HIPBLAS_COMPUTE_64F, HIPBLAS_COMPUTE_64F_PEDANTIC, HIPBLAS_COMPUTE_32I, HIPBLAS_COMPUTE_32I_PEDANTIC
};
using hipblasHandle_t = void*;
using hipblasHalf = __half;

inline const char* hipblasStatusToString(hipblasStatus_t status) {
  static const char* const names[] = {WAVEPORT_BLAS_STATUSES(WAVEPORT_BLAS_STATUS_NAME)};
  return names[status];
}

inline hipblasStatus_t hipblasCreate(hipblasHandle_t* handle) { return *handle = handle, HIPBLAS_STATUS_SUCCESS; }
template <class Into> hipblasStatus_t hipblasGetStream(hipblasHandle_t, Into* into) { return *into = {}, HIPBLAS_STATUS_SUCCESS; }
#define hipblasGetMathMode hipblasGetStream
#define hipblasGetPointerMode hipblasGetStream

#define WAVEPORT_BLAS_SETTING(name) \
  template <class... Any> hipblasStatus_t name(Any...) { return HIPBLAS_STATUS_SUCCESS; }
WAVEPORT_BLAS_SETTING(hipblasDestroy)
WAVEPORT_BLAS_SETTING(hipblasSetStream)
WAVEPORT_BLAS_SETTING(hipblasSetMathMode)
WAVEPORT_BLAS_SETTING(hipblasSetPointerMode)
WAVEPORT_BLAS_SETTING(hipblasSetWorkspace)

inline hipblasStatus_t hipblasSetMatrix(int rows, int columns, int size, const void* from, int from_stride,
                                        void* to, int to_stride) {
  const size_t unit = size;
  const hipError_t error = hipMemcpy2D(to, to_stride * unit, from, from_stride * unit, rows * unit, columns, hipMemcpyDefault);
  return error ? HIPBLAS_STATUS_INVALID_VALUE : HIPBLAS_STATUS_SUCCESS;
}
inline hipblasStatus_t hipblasSetVector(int count, int size, const void* from, int from_step, void* to, int to_step) {
  return hipblasSetMatrix(1, count, size, from, from_step, to, to_step);
}
#define hipblasGetMatrix hipblasSetMatrix
#define hipblasGetVector hipblasSetVector

namespace waveport {

inline hipDataType scalar_type(hipDataType type) { return type; }
inline hipDataType scalar_type(hipblasComputeType_t type) {
  if (type >= HIPBLAS_COMPUTE_64F) return type >= HIPBLAS_COMPUTE_32I ? HIP_R_32I : HIP_R_64F;
  return type >= HIPBLAS_COMPUTE_32F ? HIP_R_32F : HIP_R_16F;
}

inline const char* advanced(const void* data, hipDataType type, long long elements) {
  return static_cast<const char*>(data) + elements * bytes_of(type);
}

}  // namespace waveport

#define WAVEPORT_GEMM_SHAPE hipblasHandle_t handle, hipblasOperation_t op_a, hipblasOperation_t op_b, int m, int n, int k

template <class Compute>
hipblasStatus_t hipblasGemmEx(WAVEPORT_GEMM_SHAPE, const void* alpha, const void* a, hipDataType a_type, int lda,
                              const void* b, hipDataType b_type, int ldb, const void* beta, void* c,
                              hipDataType c_type, int ldc, Compute compute, int /* algorithm */ = 0) {
  const bool is_valid = waveport::gemm(m, n, k, waveport::scalar_type(compute), alpha, {a, a_type, lda, op_a != HIPBLAS_OP_N},
                                       {b, b_type, ldb, op_b != HIPBLAS_OP_N}, beta, {c, c_type, ldc, false});
  return is_valid ? HIPBLAS_STATUS_SUCCESS : HIPBLAS_STATUS_INVALID_VALUE;
}

template <class Compute>
hipblasStatus_t hipblasGemmStridedBatchedEx(WAVEPORT_GEMM_SHAPE, const void* alpha, const void* a, hipDataType a_type,
                                            int lda, long long a_step, const void* b, hipDataType b_type, int ldb,
                                            long long b_step, const void* beta, void* c, hipDataType c_type, int ldc,
                                            long long c_step, int batches, Compute compute, int = 0) {
  using waveport::advanced;
  for (int i = 0; i < batches; ++i)
    if (auto status = hipblasGemmEx(handle, op_a, op_b, m, n, k, alpha, advanced(a, a_type, i * a_step), a_type, lda,
                                    advanced(b, b_type, i * b_step), b_type, ldb, beta,
                                    (void*)advanced(c, c_type, i * c_step), c_type, ldc, compute))
      return status;
  return HIPBLAS_STATUS_SUCCESS;
}

template <class Compute>
hipblasStatus_t hipblasGemmBatchedEx(WAVEPORT_GEMM_SHAPE, const void* alpha, const void* const* a, hipDataType a_type,
                                     int lda, const void* const* b, hipDataType b_type, int ldb, const void* beta,
                                     void* const* c, hipDataType c_type, int ldc, int batches, Compute compute, int = 0) {
  for (int i = 0; i < batches; ++i)
    if (auto status = hipblasGemmEx(handle, op_a, op_b, m, n, k, alpha, a[i], a_type, lda, b[i], b_type, ldb, beta,
                                    c[i], c_type, ldc, compute))
      return status;
  return HIPBLAS_STATUS_SUCCESS;
}

// The others are GEMMs too: a vector with a step is a row with that stride.
#define WAVEPORT_BLAS(letter, T, type)                                                                              \
  inline hipblasStatus_t hipblas##letter##gemm(WAVEPORT_GEMM_SHAPE, const T* alpha, const T* a, int lda, const T* b, \
                                               int ldb, const T* beta, T* c, int ldc) {                             \
    return hipblasGemmEx(handle, op_a, op_b, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type, ldc, type); \
  }                                                                                                                 \
  inline hipblasStatus_t hipblas##letter##gemmStridedBatched(                                                       \
      WAVEPORT_GEMM_SHAPE, const T* alpha, const T* a, int lda, long long a_step, const T* b, int ldb,              \
      long long b_step, const T* beta, T* c, int ldc, long long c_step, int batches) {                              \
    return hipblasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, type, lda, a_step, b, type, ldb,      \
                                       b_step, beta, c, type, ldc, c_step, batches, type);                          \
  }                                                                                                                 \
  inline hipblasStatus_t hipblas##letter##gemmBatched(WAVEPORT_GEMM_SHAPE, const T* alpha, const T* const* a,       \
                                                      int lda, const T* const* b, int ldb, const T* beta,           \
                                                      T* const* c, int ldc, int batches) {                          \
    return hipblasGemmBatchedEx(handle, op_a, op_b, m, n, k, alpha, (const void* const*)a, type, lda,               \
                                (const void* const*)b, type, ldb, beta, (void* const*)c, type, ldc, batches, type); \
  }                                                                                                                 \
  inline hipblasStatus_t hipblas##letter##gemv(hipblasHandle_t handle, hipblasOperation_t op, int m, int n,         \
                                               const T* alpha, const T* a, int lda, const T* x, int x_step,         \
                                               const T* beta, T* y, int y_step) {                                   \
    const bool plain = op == HIPBLAS_OP_N;                                                                          \
    return hipblas##letter##gemm(handle, HIPBLAS_OP_N, plain ? HIPBLAS_OP_T : HIPBLAS_OP_N, 1, plain ? m : n,       \
                                 plain ? n : m, alpha, x, x_step, a, lda, beta, y, y_step);                         \
  }                                                                                                                 \
  inline hipblasStatus_t hipblas##letter##axpy(hipblasHandle_t handle, int n, const T* alpha, const T* x,           \
                                               int x_step, T* y, int y_step) {                                      \
    const T one = 1;                                                                                                \
    return hipblas##letter##gemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, 1, n, 1, alpha, &one, 1, x, x_step, &one, y, y_step); \
  }                                                                                                                 \
  inline hipblasStatus_t hipblas##letter##scal(hipblasHandle_t handle, int n, const T* alpha, T* x, int step) {     \
    return hipblas##letter##gemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, 1, n, 0, alpha, x, 1, x, 1, alpha, x, step);   \
  }                                                                                                                 \
  inline hipblasStatus_t hipblas##letter##dot(hipblasHandle_t handle, int n, const T* x, int x_step, const T* y,    \
                                              int y_step, T* result) {                                              \
    const T one = 1, zero = 0;                                                                                      \
    return hipblas##letter##gemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_T, 1, 1, n, &one, x, x_step, y, y_step, &zero, result, 1); \
  }
WAVEPORT_BLAS(S, float, HIP_R_32F)
WAVEPORT_BLAS(D, double, HIP_R_64F)
WAVEPORT_BLAS(H, __half, HIP_R_16F)
