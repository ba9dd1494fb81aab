"""Whole files: guards, headers, fixes, and what is left."""

import pytest

from tests.port.ports import last_lines, port_of, ported, texts
from waveport.policy import Policy
from waveport.port import porting
from waveport.port.result import Style
from waveport.trees.tree import MemoryTree

RUNTIME = "#include <hip/hip_runtime.h>\n"
FOR_AMD = "#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__)\n"
VOTE = "__device__ int f(int v) { return __any_sync(~0u, v); }\n"
TRANSPOSE = """\
__global__ void k(float* x) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
void run(float* x) { cudaFree(x); }
"""


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("#ifdef __CUDACC__\nint a;\n#endif", "#ifdef __HIPCC__\nint a;\n#endif"),
        ("#ifdef __CUDA_ARCH__\nint a;\n#endif", "#ifdef __HIP_DEVICE_COMPILE__\nint a;\n#endif"),
        (
            "#if CUDA_VERSION >= 11000\nint e = cudaSuccess;\n#endif",
            "#if CUDA_VERSION >= 11000 || defined(__HIPCC__)\nint e = hipSuccess;\n#endif",
        ),
        ("#if __CUDA_ARCH__ >= 800\nint e = cudaSuccess;\n#else\nint e;\n#endif", None),
        ('#if __CUDA_ARCH__ >= 800\nasm("exit;");\n#endif', None),
    ],
)
def test_amd_is_let_into_a_branch_that_it_needs_and_can_build(cuda, hip):
    assert last_lines(cuda) == (hip or cuda)


def test_a_new_file_picks_the_projects_amd_branches_itself():
    text = "#ifdef USE_ROCM\nint a = ROCM_WAVEFRONT_SIZE;\n#endif\n"
    width = "#ifndef ROCM_WAVEFRONT_SIZE\n#define ROCM_WAVEFRONT_SIZE 64\n#endif\n"
    assert ported(text) == f"#define USE_ROCM 1\n{width}{RUNTIME}\n{text}"
    assert [left.rule for left in port_of({"k.cuh": text}).leftovers] == ["build-macro"]


@pytest.mark.parametrize(
    "top", ["// Licence\n\n", "#pragma once\n", "#ifndef K_H\n#define K_H\n", "\ufeff"]
)
def test_support_goes_below_the_licence_and_inside_the_guard(top):
    result = ported(top + VOTE + "#endif\n" * ("K_H" in top), "k.cuh")
    assert result.encode("latin-1").decode().startswith(top + FOR_AMD + RUNTIME)
    assert result.index("warp32_any(int p)") < result.index("int f(")


def test_headers_keep_nvidias_side_and_an_included_source_is_renamed():
    files = {
        "k.cu": '#include "a.h"\n#include "b.cu"\n',
        "a.h": "cudaStream_t s;\n",
        "b.cu": "cudaEvent_t e;\n",
        "other.h": "cudaStream_t t;\n",
    }
    assert texts(port_of(files)) == {
        "k.hip": RUNTIME + '#include "a.h"\n#include "b.hip"\n',
        "a.h": FOR_AMD + "hipStream_t s;\n#else\ncudaStream_t s;\n#endif\n",
        "b.hip": RUNTIME + "\nhipEvent_t e;\n",
    }


def test_safe_fixes_are_applied_with_or_without_translation():
    fixed = TRANSPOSE.replace("[32][32]", "[32][32 + 1]")
    assert texts(port_of({"k.cu": TRANSPOSE}, style=Style.FIXES)) == {"k.cu": fixed}
    assert ported(TRANSPOSE).endswith(fixed.replace("cudaFree", "hipFree"))


def test_leftovers_have_the_lines_of_the_ported_file():
    text = VOTE + '__global__ void __launch_bounds__(128, 8) k() {\n  asm("bar.arrive 1,64;");\n}\n'
    port = port_of({"k.cu": text})
    lines = texts(port)["k.hip"].split("\n")
    assert {left.rule: lines[left.line - 1] for left in port.leftovers} == {
        "launch-bounds-min-blocks": text.split("\n")[1],
        "inline-ptx": text.split("\n")[2],
    }


def test_a_pytorch_extension_is_told_of_the_setting():
    (left,) = port_of({"k.cu": "#include <ATen/cuda/CUDAContext.h>\n"}).leftovers
    assert "port.translate" in left.hint


def test_a_port_that_does_not_settle_says_so(monkeypatch):
    monkeypatch.setattr(porting, "MAX_PASSES", 2)
    assert [
        left.rule for left in port_of({"k.cu": TRANSPOSE}).leftovers if left.rule[0] == "u"
    ] == ["unsettled"]


def test_of_a_source_and_its_port_the_port_is_kept():
    port = port_of({"k.cu": "int a;\n", "k.hip": "int by_hand;\n"}, "k.cu", "k.hip")
    assert (port.written, [each.path for each in port.skipped]) == ({}, ["k.cu"])


def test_a_rule_that_is_switched_off_still_guides_the_port():
    text = b"#ifdef USE_ROCM\n#endif\n__global__ void k(float* x) {\n#if __CUDA_ARCH__ >= 700\n"
    tree = MemoryTree({"k.cu": text + b"  x[threadIdx.x] *= 2;\n#endif\n}\n"})
    port = porting.port_files(tree, Policy(severities={"cuda-arch-guard": None}), ["k.cu"])
    assert b">= 700 || defined(__HIP_DEVICE_COMPILE__)" in port.written["k.hip"]


def test_what_only_nvidia_builds_is_ported_only_by_name():
    files = {"sm90/k.cu": "int a;\n"}
    assert "only NVIDIA builds it" in port_of(files, named=()).skipped[0].reason
    assert list(port_of(files, named=files).written) == ["sm90/k.hip"]
