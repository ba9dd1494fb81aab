"""Whose a header is, and what stands in for one of NVIDIA's on AMD.

A name is what stands between the brackets or quotes of an `#include`.
"""

import re
from collections.abc import Collection
from functools import lru_cache

from waveport.vendors.hipnames import hip_header
from waveport.vendors.libraries import library_of_header

HIP_RUNTIME = "hip/hip_runtime.h"
PYTORCH_HEADERS = ("torch/", "ATen/", "c10/")
# In these files alone, PyTorch's translator also turns `std::max(` and its kin into `::max(`.
MATH_TRANSLATED_SUFFIXES = (".cu", ".cuh")

# hipify leaves these alone, although HIP declares what they do.
_UNMAPPED_COUNTERPARTS = {
    r"cub/(?!detail/).+\.cuh": "hipcub/hipcub.hpp",
    r"cooperative_groups/(reduce|scan)\.h": "hip/hip_cooperative_groups.h",
    r"cuda_fp16\.hpp": "hip/hip_fp16.h",
    r"cuda_bf16\.hpp": "hip/hip_bf16.h",
    r"(device(_atomic|_double)?|math|vector|driver)_functions\.h|host_defines\.h|cudaProfiler\.h"
    r"|(builtin|device|surface|texture)_types\.h|cuda_(device_runtime_api|texture_types)\.h"
    r"|sm_\d+_(intrinsics|atomic_functions)\.h": HIP_RUNTIME,
}
_MAPPED_BY_NO_TRANSLATOR = re.compile(
    r"cuda_occupancy\.h|cudaTypedefs\.h|cuda/(ptx|annotated_ptr)|crt/.+|cub/detail/.+"
    r"|sm_\d+_(intrinsics|atomic_functions)\.h(pp)?"
)
_MAPPED_BY_SOME = re.compile(r"device_launch_parameters\.h|cub/(?!cub\.cuh).+")
# Those of them that PyTorch 2.13 maps.
_MAPPED_BY_PYTORCH = re.compile(
    r"""cub/(?: config | util_(?:allocator|ptx|type)
              | block/block_(?:load|raking_layout|reduce|scan|store)
              | device/device_(?:radix_sort|reduce|run_length_encode|scan|select) )\.cuh""",
    re.VERBOSE,
)
# What these declare is constexpr, and clang lets device code call that.
_LIBCUDACXX_AS_STANDARD = re.compile(
    r"cuda/std/(array|cassert|cfloat|climits|cstddef|cstdint|limits|type_traits|utility)"
)
_OTHER_NVIDIA = re.compile(
    r"""cuda/[a-z_/]+(\.h)? | (?:cooperative_groups | crt | nv | nvtx3)/.+ | nvfunctional
      | (?: mma | nvshmem\w* | nvToolsExt\w* | cu(?:blas|fft|rand|solver|sparse|tensor)\w*
          | sm_\d\w+ | (?:texture|surface)_\w*(?:types|functions) | cuda(?:Typedefs|E?GL|VDPAU)
          | cuda_(?:pipeline\w* | awbarrier\w* | occupancy | fp[46] | surface_types
                    | (?:e?gl|vdpau)_interop) )\.h""",
    re.VERBOSE,
)
_ROCM = re.compile(
    r"""(?: hip | hsa | miopen | rccl | ck | ck_tile
          | (?:hip|roc)(?:blas|blaslt|cub|fft|prim|rand|solver|sparse|tracer|wmma) )/.+
      | (?: rccl | (?:hip|roc)(?:blas|rand|fft|sparse)\w* )\.h""",
    re.VERBOSE,
)
_FRAMEWORK = re.compile(r"(?:ATen|c10|torch|THC|pybind11)/.+|(?:Python|mpi)\.h")

# The macros by which code asks whether a header has been read. nvcc reads the runtime's unasked.
INCLUDE_GUARDS = {
    **dict.fromkeys(("__CUDA_RUNTIME_H__", "__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__"), ""),
    **dict.fromkeys(("__VECTOR_TYPES_H__", "__VECTOR_FUNCTIONS_H__"), ""),
    **dict.fromkeys(("__CUDA_FP16_H__", "__CUDA_FP16_TYPES_EXIST__"), "cuda_fp16.h"),
    **dict.fromkeys(("__CUDA_BF16_H__", "__CUDA_BF16_TYPES_EXIST__"), "cuda_bf16.h"),
    **dict.fromkeys(("CUBLAS_API_H_", "CUBLAS_V2_H_"), "cublas_v2.h"),
    **dict.fromkeys(("CUSPARSEAPI", "CUSPARSE_H_"), "cusparse.h"),
    "__cuda_cuda_h__": "cuda.h",
    "CU_COMPLEX_H_": "cuComplex.h",
    "_CUFFT_H_": "cufft.h",
    "CURAND_H_": "curand.h",
    "CUSOLVER_COMMON_H_": "cusolverDn.h",
    "NV_NPPIDEFS_H": "npp.h",
    "NVJPEGAPI": "nvjpeg.h",
}


def include_guards(included: Collection[str]) -> set[str]:
    """Those that these headers would set, and whose header has a counterpart."""
    ported = {"", *filter(hip_header, included)}
    return {macro for macro, header in INCLUDE_GUARDS.items() if header in ported}


@lru_cache(maxsize=4096)
def hip_counterpart(name: str) -> str | None:
    """The header that a port includes in its place. It may be one that hipify does not map."""
    if name.startswith("thrust/system/cuda/"):
        return name.replace("/cuda/", "/hip/", 1)
    unmapped = (new for old, new in _UNMAPPED_COUNTERPARTS.items() if re.fullmatch(old, name))
    return hip_header(name) or next(unmapped, None)


def standard_counterpart(name: str) -> str | None:
    """The standard header that can stand in for one of libcu++."""
    return name.removeprefix("cuda/std/") if _LIBCUDACXX_AS_STANDARD.fullmatch(name) else None


def is_mapped_by_no_translator(name: str) -> bool:
    return bool(_MAPPED_BY_NO_TRANSLATOR.fullmatch(name))


def is_left_by_pytorch(name: str) -> bool:
    return is_mapped_by_some_translators(name) and not _MAPPED_BY_PYTORCH.fullmatch(name)


def is_mapped_by_some_translators(name: str) -> bool:
    return bool(_MAPPED_BY_SOME.fullmatch(name))


@lru_cache(maxsize=4096)
def is_nvidia_header(name: str) -> bool:
    """Whether the CUDA toolkit or one of NVIDIA's libraries supplies it."""
    return bool(library_of_header(name) or _OTHER_NVIDIA.fullmatch(name) or hip_counterpart(name))


def is_rocm_header(name: str) -> bool:
    return bool(_ROCM.fullmatch(name))


def is_framework_header(name: str) -> bool:
    """Whether PyTorch, Python or MPI supplies it."""
    return bool(_FRAMEWORK.fullmatch(name))


def is_vendor_header(name: str) -> bool:
    return is_nvidia_header(name) or is_rocm_header(name) or is_framework_header(name)
