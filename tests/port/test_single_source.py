"""One source for both vendors, as text. test_projects.py builds and runs."""

import subprocess

import pytest
from hypothesis import given

from tests.port.ports import port_of, single
from tests.port.test_properties import STATEMENTS, kernel, statements
from waveport.port.result import Style

INCLUDE = '#ifdef __HIPCC__\n#include "hip_compat.h"\n'
SUM = "__device__ float sum(float v) { return v + __shfl_xor_sync(0xffffffff, v, warpSize / 2); }\n"


def for_nvidia(text):
    command = ["g++", "-E", "-P", "-xc++", "-D__CUDACC__", "-"]
    return subprocess.run(command, input=text.encode("latin-1"), capture_output=True).stdout.split()


def test_only_the_includes_change_and_the_header_has_only_what_is_used():
    body = SUM + "void drop(void* p) { cudaFree(p); }\n"
    files = single({"k.cu": "#include <cuda_runtime.h>\n" + body})
    assert files["k.cu"] == f"{INCLUDE}#else\n#include <cuda_runtime.h>\n#endif\n{body}"
    defines = [line for line in files["hip_compat.h"].split("\n") if line.startswith("#define")]
    assert [line for line in defines if "WAVEPORT" not in line] == [
        "#define cudaFree hipFree",
        "#define __shfl_xor_sync warp32_shfl_xor",
        "#define warpSize 32",
    ]
    assert "warp32_shfl_down" not in files["hip_compat.h"]


def test_a_later_port_adds_to_the_header_and_keeps_the_users_lines():
    files = single({"a.cu": "int e = cudaFree(0);\n"})
    files["hip_compat.h"] += "#define MINE 1\n"
    files["b.cu"] = "int e = cudaSetDevice(0) + cudaFree(0);\n" + SUM
    header = single(files)["hip_compat.h"]
    assert (
        "#define cudaFree hipFree\n#define cudaSetDevice hipSetDevice\n#define MINE 1\n" in header
    )
    assert header.count("hipFree") == header.count("inline T warp32_shfl_xor") == 1


def test_the_projects_own_header_is_extended_in_its_style():
    mapped = "#  define cudaFree      hipFree\n{}#  define cudaSuccess   hipSuccess\n"
    header = "#ifdef USE_ROCM\n#include <hip/hip_runtime.h>\n{}#endif\n"
    source = '#include "gpu.h"\nint e = cudaMemset(0, 0, 0);\n'
    files = single({"k.cu": source, "gpu.h": header.format(mapped.format(""))})
    added = mapped.format("#  define cudaMemset    hipMemset\n")
    assert files == {"k.cu": source, "gpu.h": header.format(added)}


def test_where_pytorch_translates_the_names_stay_and_the_masks_are_mended():
    includes = "#include <torch/extension.h>\n#include <cuda_runtime.h>\n"
    files = single({"k.cu": includes + "int e = cudaFree(0);\n" + SUM})
    assert files["k.cu"].startswith(f"{includes}{INCLUDE}#endif\nint e = cudaFree(0);")
    assert "v, 32 / 2)" in files["k.cu"]  # a macro would reach PyTorch's own warpSize
    assert "cudaFree" not in files["hip_compat.h"]
    assert "#define __shfl_xor_sync" in files["hip_compat.h"]


def test_host_code_is_told_by_the_platform_macro_and_nvidias_files_stay():
    host = "#include <cuda_runtime_api.h>\nint e = cudaFree(0);\n"
    files = single({"main.cpp": host, "k.cu": "", "sm90/fast.cu": host})
    assert files["main.cpp"].startswith("#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__)")
    assert files["sm90/fast.cu"] == host


@pytest.mark.parametrize("test", ["ifdef __CUDACC__", "if defined(__CUDACC__)"])
def test_nvccs_branch_does_not_hide_amds_once_pytorch_has_translated_it(test):
    header = f"#{test} // nvcc\nint cuda;\n#elif defined(__HIP__)\nint hip;\n#endif\n"
    source = '#include "maths.h"\n'
    assert single({"k.cu": source, "maths.h": header})["maths.h"] == header
    files = single({"k.cu": f"#include <torch/extension.h>\n{source}", "maths.h": header})
    assert files["maths.h"] == header.replace(test, "if defined(__CUDACC__) && !defined(__HIP__)")
    assert single(files) == files


def test_a_class_of_cubs_that_pytorch_does_not_translate_is_reached():
    text = "#include <torch/extension.h>\n#include <cub/cub.cuh>\ncub::DoubleBuffer<int> keys;\n"
    written = port_of({"k.cu": text}, style=Style.SINGLE_SOURCE, missed=["cub"]).written
    assert b"#define cub hipcub" in written["hip_compat.h"]
    assert b'#include "hip_compat.h"\n#endif\ncub::' in written["k.cu"]


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("int most = std::max({1, 2, 3});", True),
        ("constexpr int kMost = 1 ? 0\n  : std::max(1, 2);", True),
        ("constexpr int most(int a) { return std::max(a, 2); }", True),
        ("Tile<4, std::max(1, 2)> tile;", True),
        ("constexpr int k = 1;\nint most(int a) { return std::max(a, k); }", False),
    ],
)
def test_a_max_that_hips_own_cannot_replace_is_kept_from_pytorchs_translator(line, stays):
    files = single({"k.cu": f"#include <torch/extension.h>\n{line}\n"})
    assert (line.replace("std::max", "(std::max)") if stays else line) in files["k.cu"]
    assert single(files) == files


def test_cudas_standard_library_is_reached_where_pytorch_translates():
    text = "#include <torch/extension.h>\n#include <cuda/std/limits>\n"
    text += "int most = cuda::std::numeric_limits<int>::max();\n"
    files = single({"k.cu": text})
    assert "namespace cuda { namespace std = ::std; }" in files["hip_compat.h"]
    assert INCLUDE in files["k.cu"]
    assert single(files) == files


def test_a_header_and_a_name_that_pytorch_does_not_translate_are_reached():
    text = "#include <torch/extension.h>\n#include <math_constants.h>\nfloat x = CUDART_INF_F;\n"
    missed = ["math_constants.h", "CUDART_INF_F"]
    written = port_of({"k.cu": text}, style=Style.SINGLE_SOURCE, missed=missed).written
    assert b"#define CUDART_INF_F HIP_INF_F" in written["hip_compat.h"]
    assert b'#include "hip_compat.h"' in written["k.cu"]
    assert b"<hip/hip_math_constants.h>\n#else\n#include <math_constants.h>" in written["k.cu"]


def test_a_branch_that_computes_with_the_architecture_stays_nvidias():
    text = "#ifdef __CUDA_ARCH__\nint sm = __CUDA_ARCH__ / 10;\n#else\nint sm = 0;\n#endif\n"
    assert text in single({"k.cu": text})["k.cu"]


def test_a_cpp_file_that_nvcc_reads_is_ported():
    entry, kernel = '#ifdef __CUDACC__\n#include "k.h"\n#endif\n', "__global__ void k() {}\n"
    files = single({"entry.cpp": entry, "k.h": kernel, "own.cpp": kernel, "k.cu": ""})
    assert "#if defined(__CUDACC__) || defined(__HIPCC__)\n" in files["entry.cpp"]
    assert all('#include "hip_compat.h"' in files[path] for path in ("entry.cpp", "own.cpp"))
    assert single(files) == files


def test_a_call_that_no_macro_mends_is_written_twice_and_whole():
    call = "  CHECK(cudaEventCreate(&e,\n    cudaEventDisableTiming));\n"
    text = single({"k.cu": f"void f() {{\n{call}}}\n"})["k.cu"]
    amd = call.replace("cudaEventCreate", "hipEventCreateWithFlags")
    assert text.endswith(f"#ifdef __HIPCC__\n{amd}#else\n{call}#endif\n}}\n")


@pytest.mark.parametrize(
    ("test", "opened"),
    [
        ("#ifndef __CUDACC__", "#if !defined(__CUDACC__) && !defined(__HIPCC__)"),
        ("#ifdef __CUDA_ARCH__", "#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)"),
        ("#if A && defined(__CUDACC__)", "#if A && (defined(__CUDACC__) || defined(__HIPCC__))"),
        ("#if CUDART_VERSION < 2020", "#if CUDART_VERSION < 2020 && !defined(__HIPCC__)"),
    ],
)
def test_a_test_of_cudas_macros_answers_alike_for_both(test, opened):
    rest = "\nint a;\n#else\nint b;\n#endif\n"
    assert single({"k.cu": test + rest})["k.cu"].endswith(opened + rest)


def test_a_librarys_include_guard_is_set_only_where_the_library_is_included():
    check = "#ifdef CUBLAS_API_H_\ncublasStatus_t s;\n#endif\n"
    check += "#ifdef _CUFFT_H_\ncufftResult r;\n#endif\n"
    files = single({"k.cu": '#include <cublas_v2.h>\n#include "check.h"\n', "check.h": check})
    assert "#include <hipblas/hipblas.h>\n#define CUBLAS_API_H_\n#else" in files["k.cu"]
    assert files["check.h"] == check
    assert "cufft" not in files["hip_compat.h"]


@pytest.mark.parametrize("saved", ["\r\n", "\xef\xbb\xbf"])
def test_line_ends_and_a_byte_order_mark_stay(saved):
    clean = "#include <cuda.h>\nint e = cudaEventCreate(&e, 1); // caf\xe9\n"

    def save(text):
        return text.replace("\n", saved) if saved == "\r\n" else saved + text

    assert single({"k.cu": save(clean)})["k.cu"] == save(single({"k.cu": clean})["k.cu"])


@given(statements)
def test_a_second_port_changes_nothing(chosen):
    files = single({"k.cu": kernel("\n".join(chosen))})
    assert single(files) == files


@pytest.mark.compiler
@pytest.mark.parametrize("style", [Style.HIP_FILES, Style.SINGLE_SOURCE])
def test_nvidia_reads_the_same_tokens_in_a_shared_header(style):
    # A cast, and 32 for the warp's size, suit both vendors.
    plain = [each for each in STATEMENTS if "FuncSet" not in each and "warpSize" not in each]
    header = kernel("\n".join(plain)) + "#define VOTE(p) \\\n  __ballot_sync(~0u, p)"
    port = port_of({"k.cu": '#include "k.cuh"\n', "k.cuh": header}, style=style)
    after = port.written.get("k.cuh", header.encode()).decode("latin-1")
    assert for_nvidia(after) == for_nvidia(header) != []


def test_where_pytorch_drops_the_std_of_max_the_header_has_one_for_floats():
    text = "#include <torch/extension.h>\nfloat top(float a) { return std::max(a, 0.5f); }\n"
    assert "inline T max(" in single({"k.cu": text})["hip_compat.h"]
    assert "hip_compat.h" not in single({"k.cu": text.replace("float", "int").replace(".5f", "")})


def test_group_algorithms_come_with_a_later_port_and_only_those_that_are_used():
    top = "#include <cooperative_groups/reduce.h>\nnamespace cg = cooperative_groups;\n"
    use = "template <class G> __device__ int f(G g) {{ return cg::reduce(g, 1, cg::{}<int>()); }}\n"
    first = single({"k.cu": top + use.format("plus")})
    assert "struct less" not in first["hip_compat.h"]
    second = single(first | {"k.cu": first["k.cu"] + use.format("less").replace("f(", "g(")})
    assert [second["hip_compat.h"].count(f"struct {name}") for name in ("plus", "less")] == [1, 1]


def test_the_header_sets_the_projects_own_switch_before_it_is_tested():
    width = "#ifdef USE_ROCM\n#define WARP 64\n#else\n#define WARP 32\n#endif\n"
    text = (
        '#include "width.h"\n#include <cuda_runtime.h>\n__global__ void k(int* x) { *x = WARP; }\n'
    )
    after = single({"k.cu": text, "width.h": width})
    assert "#define USE_ROCM 1\n" in after["hip_compat.h"]
    assert after["k.cu"].index("hip_compat.h") < after["k.cu"].index("width.h")
    assert single(after) == after


@pytest.mark.parametrize(("folder", "is_used"), [("include", True), ("examples/sum", False)])
def test_a_header_that_nothing_includes_yet_is_used_unless_it_is_an_examples(folder, is_used):
    theirs = "#define cudaFree hipFree\n#define cudaSuccess hipSuccess\n"
    files = {"src/k.cu": "void f() { cudaDeviceReset(); }\n", f"{folder}/gpu.h": theirs}
    assert ("gpu.h" in single(files)["src/k.cu"]) == is_used


def test_a_compute_type_is_mended_where_pytorch_translates_the_names():
    call = "cublasGemmEx(h, c, CUDA_R_16F, n, {}, algo);\n"
    text = f"#include <torch/torch.h>\nvoid f() {{\n{call.format('CUDA_R_32F')}}}\n"
    sides = f"{call.format('HIPBLAS_COMPUTE_32F')}#else\n{call.format('CUDA_R_32F')}"
    assert sides in single({"k.cu": text})["k.cu"]
