"""PyTorch extensions, unedited, with a wheel that was not made for ROCm and with one that was."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.emulate.projects import torch_python
from tests.review.checkout import write

pytestmark = pytest.mark.compiler

EXTENSION = """\
#include <c10/cuda/CUDAStream.h>
#include <c10/util/Half.h>
#include <cub/cub.cuh>
#include "sum.cuh"

void launch(c10::Half* x) { sum<<<1, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(x); }
"""
SUM = """\
__global__ void sum(c10::Half* x) {
  __shared__ cub::BlockReduce<float, 256>::TempStorage storage;
  x[0] = cub::BlockReduce<float, 256>(storage).Sum(float(x[threadIdx.x]));
}
"""
STREAMS = "#include <{}>\nnamespace at {{ {} stream(); }}\n"


def with_python(monkeypatch, python):
    monkeypatch.setenv("PATH", f"{Path(python).parent}:{os.environ['PATH']}")


@pytest.fixture(scope="module")
def small_wheels(tmp_path_factory):
    """By kind. Each has the real hipify, and one header in place of thousands."""
    asked = "import importlib.util as u; print(u.find_spec('torch').origin)"
    real = Path(subprocess.check_output([torch_python(), "-c", asked], text=True).strip()).parent
    wheels = {
        "cpu": {"ATen/cuda/CUDAContext.h": STREAMS.format("cuda_runtime.h", "cudaStream_t")},
        "rocm": {"ATen/hip/HIPContext.h": STREAMS.format("hip/hip_runtime.h", "hipStream_t")},
    }
    folders = {}
    for kind, headers in wheels.items():
        folder = folders[kind] = tmp_path_factory.mktemp(kind)
        version = f"__version__ = '9.0+{kind}'\nhip = {'7.0' if kind == 'rocm' else None!r}\n"
        write(folder / "torch/include", headers)
        write(folder / "torch", {"__init__.py": "raise SystemExit", "version.py": version})
        (folder / "torch/utils").symlink_to(real / "utils")
    return folders


@pytest.fixture
def small_torch(small_wheels, monkeypatch):
    def choose(kind="cpu"):
        with_python(monkeypatch, sys.executable)
        monkeypatch.setenv("PYTHONPATH", str(small_wheels[kind]))

    return choose


def test_an_extension_builds_against_the_real_wheel_for_a_cpu(build, monkeypatch, tmp_path):
    with_python(monkeypatch, torch_python())

    status, built = build({"sum.cu": EXTENSION, "sum.cuh": SUM})

    assert (status, built["files"][0]["status"], built["errors"]) == (0, "built", []), built
    assert built["torch"].startswith("2.")
    assert built["kernels"][0]["name"] == "sum(c10::Half*)"
    assert (tmp_path / "sum.cu").read_text() == EXTENSION


@pytest.mark.parametrize("kind", ["cpu", "rocm"])
def test_only_what_hipify_renames_is_renamed_and_lines_stay_true(build, small_torch, kind):
    small_torch(kind)
    source = (
        "#include <ATen/cuda/CUDAContext.h>\r\n"
        '#define PART "a part.h"  // caf\xe9\r\n'
        "#include PART\r\n"
        "#define CALL(name) cuda##name()\r\n"
        "void f() { (void)cudaStreamSynchronize(at::stream()); (void)CALL(DeviceSynchronize); }\r\n"
    )

    _, built = build({"k.cu": source.encode("latin-1"), "a part.h": "cudaError_t last;\n"})

    (error,) = built["errors"]
    assert (error["path"], error["line"], built["torch"]) == ("k.cu", 5, f"9.0+{kind}")
    assert "'cudaDeviceSynchronize'" in error["message"]


def test_a_header_that_hipify_does_not_map_is_an_error(build, small_torch):
    small_torch()

    _, built = build({"k.cu": "#include <ATen/cuda/CUDAContext.h>\n#include <mma.h>\n"})

    assert [(e["line"], e["message"]) for e in built["errors"]] == [(2, "'mma.h' file not found")]


SETUP = """\
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension
setup(ext_modules=[CUDAExtension("k", ["k.cu"], extra_compile_args={{"nvcc": {}}})])
"""


@pytest.mark.parametrize(
    ("scripts", "status"),
    [
        ({"setup.py": SETUP.format(["-U__CUDA_NO_HALF_OPERATORS__"])}, "built"),
        ({"builder.py": "flags = ['-U__HIP_NO_HALF_OPERATORS__']"}, "built"),
        ({"builder.py": "'-U__HIP_NO_HALF_OPERATORS__'", "setup.py": SETUP.format([])}, "failed"),
    ],
)
def test_half_has_operators_only_where_the_build_gives_them_back(
    build, small_torch, scripts, status
):
    small_torch()
    source = "#include <ATen/cuda/CUDAContext.h>\n#include <cuda_fp16.h>\n"
    source += "__global__ void k(__half* x) { x[0] *= x[1]; }\n"

    assert build(scripts | {"k.cu": source})[1]["files"][0]["status"] == status


def test_the_max_that_hipify_rewrites_is_a_warning(build, small_torch):
    small_torch()
    source = "#include <ATen/cuda/CUDAContext.h>\nfloat f(float x) { return std::max(x, 0.5f); }\n"

    status, built = build({"k.cu": source})

    assert (status, [each["line"] for each in built["warnings"]]) == (0, [2])


def test_a_precompiled_header_hides_no_missing_include(build, small_torch):
    small_torch()
    files = {
        "a.cu": "#include <ATen/cuda/CUDAContext.h>\nauto a = at::stream();\n",
        "b.cu": "#if 0\n#include <ATen/cuda/CUDAContext.h>\n#endif\nauto b = at::stream();\n",
    }

    assert [each["status"] for each in build(files)[1]["files"]] == ["built", "failed"]
