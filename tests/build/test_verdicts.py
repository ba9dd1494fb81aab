"""What the step supplies to a source, what it blames on the change, and what it says is missing."""

import json
import shutil

import pytest

from tests.build.sources import NO_HEADERS, PTX, QUICK, kernel
from tests.toolchain import hip_compiler
from waveport.build.call import CompilerCall
from waveport.build.source import build_source, edits_of
from waveport.findings import apply_edits
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.trees.tree import MemoryTree

pytestmark = pytest.mark.compiler

FINE = kernel("x[0] = 1;")
HIP = "#include <hip/hip_runtime.h>\n"
STALE = """\
enum class Format { Half, Fp8E4M3Fn };
int threads_for(Format f) {
#if defined(__HIP_PLATFORM_AMD__)
  if (f == Format::Fp8E4M3) return 512;
#endif
  return f == Format::Half ? 1024 : 256;
}
"""
COMPAT = f"""\
#if defined(__HIP_PLATFORM_AMD__)
{HIP}#define cudaFree hipFree
#define cudaStream_t hipStream_t
#else
#include <cuda_runtime.h>
#endif
"""


def lines(build, key="errors"):
    return [(each["path"], each["line"]) for each in build[key]]


def statuses(build):
    return [each["status"] for each in build["files"]]


@pytest.fixture
def rocm(tmp_path_factory, monkeypatch, build):
    """Makes the run see a ROCm with HIP alone, whose headers claim that release."""

    def with_release(major, minor):
        real, root = hip_compiler().rocm, tmp_path_factory.mktemp("rocm")
        shutil.copytree(real / "include/hip", root / "include/hip")
        for name in ("amdgcn", "share"):
            (root / name).symlink_to(real / name)
        version = f"#define HIP_VERSION_MAJOR {major}\n#define HIP_VERSION_MINOR {minor}\n"
        (root / "include/hip/hip_version.h").write_text(version)
        monkeypatch.setenv("ROCM_PATH", str(root))

    return with_release


def test_a_stale_name_in_amds_branch_is_an_error_with_a_hint(change):
    _, built = change(QUICK | {"k.hip": STALE.replace("Fn", "")}, {"k.hip": STALE})

    (error,) = built["errors"]
    assert (error["line"], error["rule"], error["changed_line"]) == (4, None, 1)
    assert "Only an AMD build sees this line" in error["hint"]
    assert "`Fp8E4M3Fn`" in error["hint"]


def test_cuda_with_no_amd_build_is_given_fp8_and_cub(build):
    source = "#include <cuda_fp8.h>\n#include <cub/warp/warp_reduce.cuh>\n" + kernel(
        "x[0] = __nv_cvt_float_to_fp8(x[1], __NV_SATFINITE, __NV_E4M3);",
        "x[1] = sizeof(cub::WarpReduce<int>::TempStorage);",
    )

    status, built = build({"k.cu": source, "waveport.toml": 'targets = ["gfx950"]'})

    assert (status, statuses(built)) == (0, ["built"])
    assert built["compiler"].startswith("clang version")
    assert built["headers"] == "{}.{}".format(*hip_compiler().release)


def test_a_header_that_no_amd_machine_has_is_an_error(build):
    status, built = build({"k.cu": "\n#include <cooperative_groups/memcpy_async.h>\n"})

    assert (status, lines(built), built["missing"]) == (1, [("k.cu", 2)], [])


def test_a_project_with_its_own_header_gets_no_name_from_us(build):
    source = '#include "compat.h"\n#include <cuda_fp16.h>\nvoid f(void* p, cudaStream_t s) {\n'
    source += "  cudaStreamSynchronize(s);\n  cudaFree(p);\n}\n"

    _, built = build({"pool.cu": source, "compat.h": COMPAT})

    assert lines(built) == [("pool.cu", 2), ("pool.cu", 4)]
    assert "hipStreamSynchronize" in built["errors"][1]["hint"]


def test_with_no_translator_nvccs_macro_is_not_defined(build):
    source = '#include "compat.h"\n#include "twice.h"\nint four = twice(2);\n'
    twice = "#ifdef __CUDACC__\nconstexpr int twice(int x) { return 2 * x; }\n#endif\n"

    _, built = build({"k.cu": source, "compat.h": COMPAT, "twice.h": twice})

    assert lines(built) == [("k.cu", 3)]


def test_a_source_that_the_amd_build_does_not_list_is_blamed_only_if_it_built_before(change):
    cmake = "project(k HIP)\nadd_library(k k.hip)\n"
    base = QUICK | {"CMakeLists.txt": cmake, "k.hip": FINE, "old.hip": FINE}

    _, built = change(base, dict.fromkeys(["k.hip", "new.hip", "old.hip"], kernel("typo();")))

    assert statuses(built) == ["failed", "not-built", "failed"]
    assert "AMD build was not seen to list it" in built["files"][1]["reason"]


def test_a_source_for_radeons_is_blamed_on_an_mi300x_only_if_it_built_before(change):
    base = QUICK | {"rdna4/old.hip": FINE}

    _, built = change(base, dict.fromkeys(["rdna4/new.hip", "rdna4/old.hip"], kernel("typo();")))

    assert statuses(built) == ["not-built", "failed"]
    assert "for Radeons" in built["files"][0]["reason"]


@pytest.mark.parametrize(
    ("macro", "status"), [("CUDA_VERSION", "failed"), ("MY_LEVEL", "not-built")]
)
def test_an_error_directive_is_a_verdict_where_no_macro_of_the_project_decides(
    build, macro, status
):
    source = f"#if {macro} < 7000\n#error too old\n#else\n#define KNOWN\n#endif\n"
    source += "#ifndef KNOWN\n#error unknown compiler\n#endif\n"

    _, built = build(QUICK | {"k.hip": source})

    assert (statuses(built), lines(built)) == ([status], [("k.hip", 2)] * (status == "failed"))


def test_errors_of_one_cause_are_grouped(build):
    source = "constexpr int n = typo;\nint a = typo;\nint b = other;\n"

    first, second, third = build(QUICK | {"k.hip": source})[1]["errors"]

    assert first["cause"] == second["cause"] != third["cause"]


HAZARDS = f"""\
{HIP}#define VOTES(p) __ballot(p)
__global__ void k(float* x, unsigned* out, long n) {{
  unsigned votes = __ballot(x[0] > 0);  // warns
  out[0] = __popc(VOTES(x[1] > 0));  // warns
  auto active = __activemask();
  out[1] = active;  // warns
  out[2] = active >> 32;
  out[3] = __ballot(1) & 0xffffffff;
  out[4] = n + __popcll(__ballot(1));
  float first, second;
  if (threadIdx.x == 0) first = second = x[0];
  x[1] = __shfl_sync(~0ull, first, 0);  // warns
  x[2] = __shfl(second, 0) + max(x[0], 0.5f);
}}
int cut(int);
float host(float x, long n) {{
  x = max(x, 0.5f);  // warns
  n = ::min(n, n + 1);  // warns
  int narrow = std::max(n, 1L);
  return cut(x) + max(narrow, 1);
}}
"""


def test_only_warnings_that_mean_a_wrong_result_are_reported(build):
    status, built = build({"k.hip": HAZARDS})

    marked = [n for n, line in enumerate(HAZARDS.splitlines(), 1) if line.endswith("// warns")]
    assert (status, [line for _, line in lines(built, "warnings")]) == (0, marked)


def test_a_warning_counts_only_on_a_changed_line_that_is_not_silenced(change):
    old = "__device__ unsigned old() { return __ballot(1); }\n"
    new = old.replace("old", "fresh") + old.replace("old", "meant").replace(
        "\n", "  // waveport: ignore[lane-mask-truncated]\n"
    )
    base = {"include/votes.h": HIP + old, "src/k.hip": "#include <votes.h>\n"}

    _, built = change(base, {"include/votes.h": HIP + old + new})

    assert lines(built, "warnings") == [("include/votes.h", 3)]
    assert built["warnings"][0]["rule"] == "lane-mask-truncated"


@pytest.mark.parametrize(
    ("wanted", "headers", "code", "status"),
    [
        ("6.4", (7, 2), "hipblasDatatype_t type;", "not-built"),
        ("7.0", (7, 2), "hipblasDatatype_t type;", "failed"),
        ("7.0", (6, 4), "__syncwarp();", "not-built"),
        ("7.0", (6, 4), "typo();", "failed"),
    ],
)
def test_an_error_that_only_the_gap_in_releases_explains_is_not_blamed(
    build, rocm, wanted, headers, code, status
):
    rocm(*headers)
    files = {"k.hip": kernel(code), "waveport.toml": f'rocm = "{wanted}"\n{NO_HEADERS}'}

    _, built = build(QUICK | files)

    assert statuses(built) == [status]
    assert (f"`rocm` is {wanted}" in built["files"][0]["reason"]) == (status == "not-built")


@pytest.mark.parametrize(("headers", "said"), [((7, 2), True), ((6, 4), False)])
def test_flagged_code_that_compiled_is_named_only_for_the_findings_release(
    change, rocm, headers, said
):
    rocm(*headers)
    base = QUICK | {"launch.inc": QUICK["launch.inc"], "README": ""}
    config = NO_HEADERS.replace('"-include"', '"-Xclang", "-DwarpSize=64", "-include"')
    source = kernel("__shared__ volatile int part[warpSize];", "part[0] = 1;")

    _, built = change(base | {"waveport.toml": config}, {"k.hip": source})

    assert (statuses(built), lines(built, "compiled")) == (["built"], [("k.hip", 2)] * said)


def test_each_missing_thing_is_said_once_with_its_command(waveport, rocm, monkeypatch):
    rocm(7, 2)
    monkeypatch.setattr("waveport.build.invocation.find_torch", lambda: None)
    monkeypatch.setattr(CompilerCall, "run", lambda *_: pytest.fail("the compiler was called"))
    files = {f"{n}.cu": "#include <torch/extension.h>\n#include <cublas_v2.h>\n" for n in range(5)}

    outcome = waveport("run", files=files)

    said = outcome.out + outcome.err
    assert outcome.status == 0
    assert [said.count(each) for each in ("Nothing was built", "PyTorch", "hipBLAS")] == [1, 1, 1]
    assert "Missing: PyTorch, which 5 files need. To get it: pip install torch" in said
    assert waveport("run", "--require-build").status == 1


def test_a_build_is_required_only_where_one_is_due(waveport, checkout, build, monkeypatch):
    checkout.commit(QUICK | {"k.hip": FINE})
    assert waveport("run", "--require-build").status == 0
    monkeypatch.setenv("HIPCXX", "absent")

    assert waveport("run", "--require-build", "--base=main", files={"README": ""}).status == 0
    outcome = waveport("run", "--require-build", "--format=json")
    assert outcome.status == 1
    assert json.loads(outcome.out)["build"]["missing"][0]["what"] == "a HIP compiler"
    assert waveport("run", "--require-build", "--no-build").status == 2


def test_a_compiler_that_lacks_one_target_judges_the_others(build, monkeypatch):
    monkeypatch.setenv("HIPCXX", shutil.which("clang++-19") or pytest.skip("there is no clang 19"))
    config = 'targets = ["gfx950", "gfx942"]\n' + NO_HEADERS

    _, built = build(QUICK | {"a.hip": FINE, "b.hip": kernel(PTX), "waveport.toml": config})

    assert (statuses(built), built["targets"]) == (["built", "failed"], ["gfx942"])
    assert [each["what"] for each in built["missing"]] == ["a compiler for gfx950"]


def test_a_verdict_is_reused_until_a_file_that_was_read_changes(build, tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEPORT_CACHE_DIR", str(tmp_path / ".cache"))
    calls, run = [], CompilerCall.run
    monkeypatch.setattr(CompilerCall, "run", lambda *given: calls.append(1) or run(*given))
    source = '#define NAME "size.txt"\n#include NAME\nstatic_assert(size == 1, "");\n' + FINE
    first = build(QUICK | {"k.hip": source, "size.txt": "constexpr int size = 1;\n"})

    assert (build({}), len(calls)) == (first, 2)
    assert build({"size.txt": "constexpr int size = 2;\n"})[0] == 1


def test_a_source_of_any_tree_builds_and_gives_the_compilers_own_fix():
    source = f"{HIP}// caf\xe9\ntemplate <class T> void f() {{ T::type value; }}\n".encode(
        "latin-1"
    )
    tree = MemoryTree({"src/k.hip": source})
    project = Project(tree, Policy())

    (error,) = build_source(hip_compiler(), project, project.compilation("src/k.hip")).errors

    assert error.trail[0] == ("src/k.hip", 3)
    assert b"{ typename T::type value" in apply_edits(source, edits_of(error, tree))
