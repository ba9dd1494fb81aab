"""Headers, names and the calls that HIP spells otherwise."""

import pytest

from tests.port.ports import last_lines, port_of, ported, texts
from tests.toolchain import compile_for_amd

TRANSLATED = {
    "cudaError_t e = cudaMalloc(&p, n);": "hipError_t e = hipMalloc(&p, n);",
    "CUresult r = cuMemAlloc(&p, 4);": "hipError_t r = hipMalloc(&p, 4);",
    "auto e = cudaError::cudaSuccess;": "auto e = hipError_t::hipSuccess;",
    "typedef struct CUstream_st* cudaStream_t;": "typedef struct ihipStream_t* hipStream_t;",
    "int f(int m) { return m &cudaHostAllocMapped; }": (
        "int f(int m) { return m &hipHostMallocMapped; }"
    ),
    "#define FREE cudaFree": "#define FREE hipFree",
    "int e = cudaEventCreate(&e);": "int e = hipEventCreate(&e);",
    "int e = cudaEventCreate(&e, f(1, 2));": "int e = hipEventCreateWithFlags(&e, f(1, 2));",
    "int e = cudaFuncGetAttributes(&a, k);": "int e = hipFuncGetAttributes(&a, (const void*)k);",
    "int e = cudaFuncSetCacheConfig(b ? j : k, c);": (
        "int e = hipFuncSetCacheConfig((const void*)(b ? j : k), c);"
    ),
    "int e = cudaMemcpyFromSymbolAsync(p, s, 4);": (
        "int e = hipMemcpyFromSymbolAsync(p, s, 4, 0, hipMemcpyDeviceToHost);"
    ),
    "void f() { k << <1, 2 >> > (); }": "void f() { k <<<1, 2 >>> (); }",
    "#include <cublas_v2.h>": "#include <hipblas/hipblas.h>",
    '#include "cuda_fp16.h"': '#include "hip/hip_fp16.h"',
    "#include <cub/block/block_scan.cuh>": "#include <hipcub/hipcub.hpp>",
    "#include <cuda/std/limits>\ncuda::std::size_t n;": "#include <limits>\nstd::size_t n;",
    "cub::BlockScan<int, 4> s;": "hipcub::BlockScan<int, 4> s;",
    "auto p = thrust::cuda::par;": "auto p = thrust::hip::par;",
    "int s = cublasSgemm(h, CUBLAS_OP_N);": "int s = hipblasSgemm(h, HIPBLAS_OP_N);",
    "int r = nvtxRangePushA(s);": "int r = roctxRangePushA(s);",
    "void f() { bool cudaSuccess; }\nint e = cudaSuccess;": (
        "void f() { bool cudaSuccess; }\nint e = hipSuccess;"
    ),
    "void f(cudaError cudaError) { g(cudaError); }\ncudaError e;": (
        "void f(hipError_t cudaError) { g(cudaError); }\nhipError_t e;"
    ),
    "struct P { void cudaFree() { ::cudaFree(p); } };\nvoid f() { cudaFree(p); }": (
        "struct P { void cudaFree() { ::hipFree(p); } };\nvoid f() { hipFree(p); }"
    ),
}
KEPT = [
    '// cudaMalloc\n/* cudaFree */ auto s = "cudaFree", r = R"x(" cudaFree)x";',
    "// continued \\\ncudaFree(p);",
    "void cudaCheck(int cudaStatus);\nint my_cudaMalloc, CUDA_CHECK, cublasHandle, umin;",
    "enum Kind { cudaGraph, cudaArray };\nKind kind = cudaArray;",
    "#define CUDA_SUCCESS 0\nint r = CUDA_SUCCESS;",
    "int __double2half(double);\nint h = __double2half(1);",
    "int cudaMalloc(int n);\nint r = cudaMalloc(1);",
    "int r = pool.cudaFree(p) + pool->cudaFree(p) + ours::cudaFree(p);",
    "struct P { void cudaFree(); void drop(); };\nvoid P::drop() { cudaFree(); }",
    "#ifndef __HIPCC__\n#include <cuda_fp16.h>\nint e = cudaSuccess;\n#endif",
    "#ifdef __HIP_PLATFORM_AMD__\nint e;\n#else\nint e = cudaSuccess;\n#endif",
    "#ifdef __NVCC__\nint e = cudaSuccess;\n#endif",
    "#ifndef USE_ROCM\nint e = cudaSuccess;\n#endif",
    "#if 0\nint e = cudaSuccess;\n#endif",
]


@pytest.mark.parametrize("cuda", TRANSLATED)
def test_cuda_becomes_hip(cuda):
    assert last_lines(cuda) == TRANSLATED[cuda]


@pytest.mark.parametrize("text", KEPT)
def test_what_is_not_cudas_live_code_stays(text):
    port = port_of({"k.cu": text})
    assert texts(port)["k.hip"].endswith(text)
    assert port.leftovers == ()


def test_both_sides_of_a_switch_that_is_not_the_vendor_are_translated():
    text = "#ifdef DEBUG\nint e = cudaSuccess;\n#else\ncudaStream_t s;\n#endif"
    assert last_lines(text) == text.replace("cuda", "hip")


def test_a_name_that_a_header_of_the_project_declares_is_its_own():
    files = {"k.cu": '#include "a.h"\nint r = cudaFree(1);', "a.h": "int cudaFree(int);"}
    assert "cudaFree(1)" in texts(port_of(files))["k.hip"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("int e = cudaGetKernel(&k, f);", "cudaGetKernel"),
        ("int e = cublasSgemmEx(h);", "cublasSgemmEx"),
        ("int a = CUBLAS_CHECK(CUBLAS_GEMM_ALGO3);", "CUBLAS_GEMM_ALGO3"),
        ("auto h = __hfma2_relu(a, b, c);", "__hfma2_relu"),
        ("auto b = __int2bfloat16_rn(1);", "__int2bfloat16_rn"),
        ("#include <cuda/atomic>", "cuda/atomic"),
        ("int v = CUDART_VERSION;", "CUDART_VERSION"),
        ("#define CALL(x) cuda##x", "cuda"),
    ],
)
def test_what_has_no_counterpart_is_listed_on_its_new_line(text, name):
    port = port_of({"k.cu": text})
    (left,) = port.leftovers
    assert (left.path, f"`{name}`" in left.title) == ("k.hip", True)
    assert texts(port)["k.hip"].split("\n")[left.line - 1] == text


@pytest.mark.parametrize(
    ("above", "listed"), [("", [3]), ("#define HIPBLAS_USE_HIP_HALF\n", [])], ids=["unset", "set"]
)
def test_a_gemm_of_halves_needs_hipblas_to_be_told(above, listed):
    port = port_of({"k.cu": above + "#include <cublas_v2.h>\nint s = cublasHgemm(h);"})
    assert [left.line for left in port.leftovers if "HIP_HALF" in left.title] == listed


@pytest.mark.compiler
def test_host_calls_and_operators_build(tmp_path):
    (tmp_path / "k.hip").write_text(
        ported("""
#include <cooperative_groups/reduce.h>
#include <cuda/std/limits>
#include <cuda_bf16.h>
#include <device_functions.h>
inline __host__ __device__ void operator+=(float2& a, float2 b) { a.x += b.x; a.y += b.y; }
__global__ void __maxnreg__(64) k(const __grid_constant__ int n, float2* v, nv_bfloat16* b) {
  v[0] += v[n];
  v[1].x = cuda::std::numeric_limits<float>::max();
  b[0] = __ldg(b + 1);
  if (__tanhf(v[2].x) > 1) __brkpt();
}
struct __builtin_align__(8) Pair { float a, b; };
__constant__ float table[4];
void CUDART_CB done(void*) {}
void host(float* p, cudaGraph_t graph, CUdeviceptr raw) {
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, k);
  cudaEvent_t event;
  cudaEventCreate(&event, cudaEventDisableTiming);
  cudaGraphExec_t runnable;
  cudaGraphInstantiate(&runnable, graph);
  cudaHostGetDevicePointer(&p, p, 0);
  cudaLaunchKernel(k, dim3(1), dim3(64), nullptr);
  cudaLaunchCooperativeKernel(k, dim3(1), dim3(64), nullptr);
  cudaMemcpyToSymbolAsync(table, p, 16);
  cudaMemcpyFromSymbolAsync(p, table, 8, 8);
  cudaStreamCaptureStatus capture;
  cudaStreamGetCaptureInfo(0, &capture);
  cudaStreamGetCaptureInfo(0, &capture, 0, &graph, 0, 0);
  cuMemAlloc(&raw, 4);
  k << <1, 64 >> > (1, 0, 0);
}
""")
    )
    assert compile_for_amd(tmp_path / "k.hip") == ""
