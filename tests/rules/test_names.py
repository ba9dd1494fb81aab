"""CUDA's names where no translator runs, and names that depend on the release."""

import pytest

from tests.rules.scanning import claims, rules_in, scan_of
from waveport.findings import apply_edits
from waveport.vendors.targets import TARGETS

NAMES = ("Error_t", "Free", "Malloc", "Memset", "Stream_t", "Success")
COMPAT = (
    "#ifdef __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime.h>\n"
    + "".join(f"#  define cuda{name} hip{name}\n" for name in NAMES)
    + "#if HIP_VERSION > 60000000\n#  define cudaMallocAsync hipMallocAsync\n#endif\n"
    + "#else\n#include <cuda_runtime.h>\n#endif\n"
)


def using(*calls, top=""):
    return f'{top}#include "compat.h"\nvoid f(void* p) {{ cudaFree(p); {" ".join(calls)} }}\n'


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_fix_for_unmapped_names_is_the_header_s_missing_lines(ending):
    files = {
        "compat.h": COMPAT.replace("\n", ending).encode(),
        "a.cu": using("cudaMallocManaged(&p, 4);", "cudaDeviceReset();"),
        "b.cu": using("cudaMallocPitch(&p, 0, 4, 4);"),
    }
    (finding,) = claims(files)
    mended = apply_edits(files["compat.h"], finding.fix)
    added = "#  define cudaMallocManaged hipMallocManaged\n#  define cudaMallocPitch hipMallocPitch"
    assert f"hipMalloc\n{added}\n".replace("\n", ending).encode() in mended
    assert claims(files | {"compat.h": mended}) == []


def test_a_header_may_map_names_by_alias_and_function():
    aliases = "".join(f"using cuda{name} = hip{name};\n" for name in ("Event_t", "Stream_t"))
    wrappers = "".join(f"inline int cuda{name}(void*) {{ return 0; }}\n" for name in NAMES[1:4])
    constant = "constexpr auto cudaSuccess = hipSuccess;\n"
    files = {"compat.h": f"#include <hip/hip_runtime.h>\n{aliases}{wrappers}{constant}"}
    assert claims(files | {"k.cu": using()}) == []
    (finding,) = claims(files | {"k.cu": using("cudaDeviceReset();")})
    assert (finding.rule, finding.fix) == ("cuda-api-name", ())


@pytest.mark.parametrize(
    "source",
    [
        using("cudaDeviceReset();", top="#include <torch/extension.h>\n"),
        using("\n#ifndef __HIPCC__\ncudaDeviceReset();\n#endif\n"),
        using("int cudaError = 0; state.cudaDeviceProp = cudaError;"),
        using("cudaCheck(p);"),
        using() + "template <typename curandState> void seed(curandState* state) {}",
        using("\n#ifdef __CUDACC__\ncudaDeviceReset();\n#endif\n"),
    ],
    ids=[
        "translated by PyTorch",
        "guarded",
        "variables",
        "the project's own",
        "a parameter",
        "for nvcc",
    ],
)
def test_other_names_need_no_mapping(source):
    assert claims({"compat.h": COMPAT, "k.cu": source}) == []


@pytest.mark.parametrize(
    ("macro", "is_compiled"),
    [
        ("M(a, b) a", False),
        ("M(a, b) b", True),
        ("M(...)", False),
        ("M(...) __VA_ARGS__", True),
        ("M(a, rest...) f(a, ##rest)", True),
        ("M(a, b) puts(#b)", False),
        ("M(a, b) my_##b", False),
        ("M(a, b) N(b, a)\n#define N(a, b) b", False),
        ("M(a, b) N(a, b)\n#define N(a, b) b", True),
    ],
)
def test_an_argument_that_a_macro_drops_is_never_compiled(macro, is_compiled):
    source = using("M(g(1, 2), check(cudaDeviceReset()));", top=f"#define {macro}\n")
    assert bool(claims({"compat.h": COMPAT, "k.cu": source})) == is_compiled


NEUTRAL = (
    "#ifdef USE_HIP\n#include <hip/hip_runtime.h>\n"
    + "".join(f"#define gpu{name} hip{name}\n" for name in NAMES)
    + "#else\n"
    + "".join(f"#define gpu{name} cuda{name}\n" for name in (*NAMES, "DeviceReset"))
    + "#endif\n"
)


@pytest.mark.parametrize(
    ("call", "mended"), [("gpuDeviceReset();", "compat.h"), ("cudaFree(p);", "k.cu")]
)
def test_a_header_with_a_prefix_of_its_own_must_map_the_name_for_amd_too(call, mended):
    files = {"compat.h": NEUTRAL, "k.cu": using(call).replace("cudaFree", "gpuFree", 1)}
    (finding,) = claims(files)
    assert {edit.path for edit in finding.fix} == {mended}
    assert claims(files | {mended: apply_edits(files[mended].encode(), finding.fix)}) == []


@pytest.mark.parametrize(
    ("more", "is_reported"),
    [({}, True), ({"port.sh": "hipify-perl -inplace k.cu"}, False), ({"compat.h": ""}, False)],
)
def test_a_source_that_forgets_the_header_is_told_of_it(more, is_reported):
    files = {
        "Makefile": "k: k.cu\n\thipcc k.cu -o k\n",
        "compat.h": COMPAT,
        "k.cu": "void f(void* p) { cudaFree(p); }",
    }
    said = [finding.message for finding in claims(files | more)]
    assert ["does not include `compat.h`" in message for message in said] == [True] * is_reported


def test_a_back_end_chosen_by_name_is_not_built_with_cuda_s_too():
    files = {
        "CMakeLists.txt": """
            set(GPU_BACKEND NONE CACHE STRING "")
            if(GPU_BACKEND STREQUAL HIP)
              find_package(hip REQUIRED)
              set(APP_USE_HIP ON)
            endif()
            configure_file(config.h.in config.h)
            add_library(app fft.cpp)
            """,
        "config.h.in": "#cmakedefine APP_USE_CUDA\n#cmakedefine APP_USE_HIP\n",
        "fft.cpp": """
            #include "config.h"
            #if defined(APP_USE_CUDA)
            #include <cufft.h>
            #endif
            #ifdef APP_USE_HIP
            #include <hip/hip_runtime.h>
            #endif
            """,
    }
    assert claims(files) == []


def test_a_few_mappings_may_stand_beside_a_translator():
    compat = "#include <hip/hip_runtime.h>\n#define cudaFree hipFree\n"
    source = using("cudaDeviceReset();", "cudaGetLastError();")
    assert claims({"compat.h": compat, "k.cu": source}) == []


@pytest.mark.parametrize(
    ("source", "lacks_it", "has_it"),
    [
        ("#include <cooperative_groups/reduce.h>", (7, 2), (7, 13)),
        ("#include <cooperative_groups/scan.h>", (7, 13), (10, 0)),
        (
            "namespace g = cooperative_groups;\n__device__ int f() { return g::reduce(t, 1, o); }",
            (7, 0),
            (7, 13),
        ),
        ("void f() { cudaMemcpyBatchAsync(); }", (7, 0), (7, 1)),
        ("void f() { hipEventRecordWithFlags(); }", (6, 3), (6, 4)),
        ("void f() { cudaOccupancyMaxActiveClusters(); }", (7, 2), (10, 0)),
    ],
)
def test_what_hip_lacks_depends_on_the_release(source, lacks_it, has_it):
    (finding,) = claims(source, rocm=lacks_it)
    assert "ROCm {}.{}".format(*lacks_it) in finding.title
    assert (lacks_it in finding.releases, has_it in finding.releases) == (True, False)
    assert claims(source, rocm=has_it) == []


@pytest.mark.parametrize(("header", "is_left"), [("block_exchange", True), ("block_scan", False)])
def test_pytorch_maps_only_some_of_cub_s_inner_headers(header, is_left):
    source = f"#include <cub/block/{header}.cuh>\n"
    assert claims(source) == []
    assert bool(claims(f"#include <torch/extension.h>\n{source}")) == is_left


def test_a_release_newer_than_the_tables_may_have_gained_a_conversion():
    source = "__device__ int f(__nv_bfloat16 x) { return __bfloat162int_rn(x); }"
    assert (rules_in(source), rules_in(source, rocm=(10, 0))) == (["missing-intrinsic"], [])


def test_a_removed_macro_is_one_finding_wherever_it_is_tested():
    tests = "#ifdef __HIP_PLATFORM_HCC__", "#if defined(__HIP_PLATFORM_HCC__) && FAST"
    (finding,) = claims({f"{n}.cu": f"{test}\n#endif\n" for n, test in enumerate(tests)})
    assert {edit.path for edit in finding.whole_fix} == {"0.cu", "1.cu"}


def test_a_removed_macro_is_harmless_where_the_next_branch_says_the_same():
    source = '#ifdef __HIP_PLATFORM_HCC__\n// ours\n#define A "a"\n#else\n#define A "{}"\n#endif\n'
    assert [len(claims(source.format(text))) for text in "ab"] == [0, 1]


def test_another_struct_s_field_of_a_removed_name_is_left_alone():
    source = "int f(hipPointerAttribute_t a, Buffer b) { return a.type + b.memoryType; }"
    assert claims({"k.hip": source}) == []


KERNEL = "__global__ void k(int* x) {{\n#if {}\n  *x = 1;\n#endif\n}}\n"


@pytest.mark.parametrize(
    ("source", "is_meant"),
    [
        (KERNEL.format("__CUDA_ARCH__ >= 800"), False),
        (KERNEL.format("__CUDA_ARCH__ >= 890"), True),
        ("#if __CUDA_ARCH__ >= 900\n#define TMA\n#endif\n" + KERNEL.format("defined(TMA)"), True),
        ("#if __CUDA_ARCH__ >= 700\n#define MMA\n#endif\n" + KERNEL.format("defined(MMA)"), False),
        ("#define __CUDA_ARCH__ 700\n" + KERNEL.format("__CUDA_ARCH__ >= 800"), False),
        ("#define __CUDA_ARCH__ 700\n" + KERNEL.format("__CUDA_ARCH__ >= 900"), True),
    ],
)
def test_a_kernel_that_is_as_empty_on_an_a100_is_a_note_that_says_so(source, is_meant):
    (finding,) = scan_of(source).findings
    assert ("An A100 gets the same" in finding.demoted) == is_meant


@pytest.mark.parametrize(
    "more",
    [
        {"CMakeLists.txt": "add_compile_definitions(APP_ON_HIP)"},
        {"k.cu": '#include "generated.h"\n#ifdef APP_ON_HIP\n#endif\n'},
        {"k.cu": '#include "all.h"\n#ifdef APP_ON_HIP\n#endif\n', "all.h": '#include "device.h"'},
    ],
    ids=["set by the build", "a header that we cannot see", "included through another"],
)
def test_a_vendor_macro_that_may_be_defined_is_left_alone(more):
    files = {
        "device.h": "#ifdef __HIPCC__\n#define APP_ON_HIP\n#endif\n",
        "k.cu": "#ifdef APP_ON_HIP\n#endif\n",
    }
    assert (rules_in(files), rules_in(files | more)) == (["vendor-macro-undefined"], [])


@pytest.mark.parametrize(("name", "wave"), [("gfx908", 64), ("gfx1150", 32), ("gfx1151", 32)])
def test_a_target_s_width_decides_whether_a_narrow_ballot_is_a_fault(name, wave):
    ballot = "__device__ int f(bool p) { return __popc(__ballot(p)); }"
    assert bool(claims(ballot, targets=(TARGETS[name],))) == (wave == 64)


def test_a_removed_macro_for_nvidia_is_no_fault_where_the_build_defines_it():
    files = {"k.cu": "#ifdef __HIP_PLATFORM_NVCC__\nint x;\n#endif\n"}
    build = {"cuda.cmake": "target_compile_definitions(x PUBLIC __HIP_PLATFORM_NVCC__)"}
    assert (rules_in(files), rules_in(files | build)) == (["removed-hip-macro"], [])
