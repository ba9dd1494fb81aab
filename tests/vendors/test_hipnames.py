import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.toolchain import errors_of, hip_compiler
from waveport.vendors import hipnames
from waveport.vendors.hipnames import hip_header, hip_name, is_checked


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("cudaMalloc", "hipMalloc"),
        ("cudaDeviceProp", "hipDeviceProp_t"),
        ("cudaDevAttrWarpSize", "hipDeviceAttributeWarpSize"),
        ("cudaMallocHost", "hipHostMalloc"),
        ("CUresult", "hipError_t"),
        ("CUstream", "hipStream_t"),
        ("CUDA_ERROR_INVALID_VALUE", "hipErrorInvalidValue"),
        ("CU_STREAM_PER_THREAD", "hipStreamPerThread"),
        ("CUDA_R_16F", "HIP_R_16F"),
        ("CUDART_INF_F", "HIP_INF_F"),
        ("cuLaunchKernel", "hipModuleLaunchKernel"),
        ("cuGetErrorString", "hipDrvGetErrorString"),
        ("cuMemcpy2D", "hipMemcpyParam2D"),
        ("__nv_fp8_e4m3", "__hip_fp8_e4m3"),
        ("__NV_E4M3", "__HIP_E4M3"),
        ("CUlaunchConfig_st", "HIP_LAUNCH_CONFIG_st"),
        ("cudaJitCacheMode", "hipJitOptionCacheMode"),
        ("__nv_bfloat16", "__hip_bfloat16"),
        ("nvrtcCompileProgram", "hiprtcCompileProgram"),
    ],
)
def test_a_cuda_name_has_its_checked_counterpart(cuda, hip):
    assert (hip_name(cuda), is_checked(cuda)) == (hip, True)


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("cublasSgemm", "hipblasSgemm"),
        ("cublasCreate_v2", "hipblasCreate"),
        ("CUBLAS_OP_T", "HIPBLAS_OP_T"),
        ("curand_uniform", "hiprand_uniform"),
        ("curandStatePhilox4_32_10_t", "hiprandStatePhilox4_32_10_t"),
        ("cublasGetStatusString", "hipblasStatusToString"),
        ("CUFFT_INVERSE", "HIPFFT_BACKWARD"),
    ],
)
def test_a_library_name_is_marked_unchecked(cuda, hip):
    assert (hip_name(cuda), is_checked(cuda)) == (hip, False)


@pytest.mark.parametrize(
    "name",
    [
        *["cudaCheck", "CUDA_CHECK", "CUBLAS_CHECK", "cublasHandle", "cudaVersion"],  # a project's
        *["dim3", "__half", "hipMalloc", ""],  # the same in HIP
        *["CUDART_VERSION", "cuMemcpy", "cuMemcpyAsync", "cuTensorMapEncodeTiled"],  # no drop-in
        *["cublasSgemmEx", "CUBLAS_GEMM_ALGO0", "cublasLtMatmulDescInit"],  # AMD's lack them
    ],
)
def test_other_names_have_none(name):
    assert hip_name(name) is None


def test_headers():
    assert hip_header("cuda_fp16.h") == "hip/hip_fp16.h"
    assert hip_header("cublas_v2.h") == "hipblas/hipblas.h"
    assert hip_header("mma.h") is None
    assert (is_checked("cuda_fp16.h"), is_checked("cublas_v2.h")) == (True, False)


def test_it_imports_no_library():
    script = (
        "import sys; before = set(sys.modules); import waveport.vendors.hipnames;"
        "print({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'waveport'}\n"


@pytest.mark.compiler
def test_the_compiler_knows_every_checked_name(tmp_path):
    rows = Path(hipnames.__file__).with_suffix(".tsv").read_text().splitlines()
    checked = [cuda for cuda, _, _ in (row.partition("\t") for row in rows) if is_checked(cuda)]
    # HIP's headers for FP4 and FP6 cannot stand in one source.
    checked = [name for name in checked if not re.search("fp6|E2M3|E3M2", name)]
    lines = [f"#include <{name}>" for name in checked if name.endswith(".h")]
    lines.append("namespace probe {")
    for name in checked:
        if not name.endswith(".h"):
            lines += f"#ifndef {hip_name(name)}", f"using ::{name};", "#endif"
    (tmp_path / "names.cu").write_text("\n".join([*lines, "}\n"]))

    assert len(checked) > 1800
    command = hip_compiler().command(tmp_path / "names.cu", "gfx942", tmp_path)
    flags = ["--cuda-device-only", "-ferror-limit=0", "-fsyntax-only"]
    assert errors_of([*command, *flags], tmp_path) == ""
