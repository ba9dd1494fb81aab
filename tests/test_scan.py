from dataclasses import replace

import pytest

from tests.review.changes import reviewed
from tests.rules.scanning import claims, rules_in, scan_of
from waveport.analysis.unit import Unit
from waveport.cli import main
from waveport.findings import Severity, Skipped
from waveport.policy import Policy
from waveport.report.review.summary import review_check
from waveport.rules.catalogue import RULES
from waveport.scan import SCANNER_FAULT
from waveport.vendors.targets import TARGETS

PTX = '__device__ void wait() { asm volatile("bar.sync 0;"); }\n'
CUDA_ONLY = """
set(SOURCES src/shared.cu)
if(USE_ROCM)
  enable_language(HIP)
else()
  enable_language(CUDA)
  list(APPEND SOURCES src/fast.cu)
endif()
add_library(kernels ${SOURCES})
"""


@pytest.mark.parametrize(
    "source",
    [
        PTX.rstrip() + "  // waveport: ignore[inline-ptx]",
        "// waveport: ignore[wmma-api, inline-ptx] it has a fallback\n" + PTX,
        PTX + "/* waveport: ignore-file[inline-ptx] */",
    ],
)
def test_an_ignore_comment_silences_its_rule(source):
    assert rules_in(source) == []


@pytest.mark.parametrize(
    "source",
    [
        PTX.rstrip() + "  // waveport: ignore[wmma-api]",
        "int n;  // waveport: ignore[inline-ptx]\n" + PTX,
        'const char* s = "// waveport: ignore-file[inline-ptx]";\n' + PTX,
    ],
)
def test_an_ignore_comment_silences_nothing_else(source):
    assert rules_in(source) == ["inline-ptx"]


def test_an_ignore_comment_at_the_cause_silences_every_use():
    source = """
    #define ALL 0xffffffff  // waveport: ignore[sync-mask-32bit]
    __device__ int next(int v) { return __shfl_down_sync(ALL, v, 1); }
    """
    assert rules_in(source) == []


def test_the_policy_sets_a_rule_s_severity_or_switches_it_off():
    assert claims(PTX, severities={"inline-ptx": Severity.MEDIUM})[0].severity is Severity.MEDIUM
    assert scan_of(PTX, severities={"inline-ptx": None}).findings == ()


def test_a_rule_speaks_for_each_target_that_it_bears_on():
    texture = "__device__ float f(cudaTextureObject_t t) { return tex2D<float>(t, 0, 0); }"
    ballot = "__device__ int f(bool p) { return __popc(__ballot(p)); }"
    mi250, radeon, mi300 = TARGETS["gfx90a"], TARGETS["gfx1100"], TARGETS["gfx942"]

    assert rules_in(texture, targets=(mi250, radeon)) == []
    assert rules_in(ballot, targets=(radeon,)) == []
    (finding,) = claims(ballot, targets=(radeon, mi250, mi300))
    assert "MI250X" in finding.title


def test_warp_intrinsics_are_missing_from_old_releases():
    source = "__device__ int f(int v) { return __shfl_xor_sync(__activemask(), v, 1); }"
    opted_in = {"HIP_ENABLE_WARP_SYNC_BUILTINS": "1"}

    assert rules_in(source) == rules_in(source, rocm=(6, 2), defines=opted_in) == []
    assert rules_in(source, rocm=(6, 2)) == ["missing-intrinsic"]
    assert rules_in(source, rocm=(6, 1), defines=opted_in) == ["missing-intrinsic"]


def test_every_use_of_one_constant_is_one_finding():
    source = """
    #define ALL 0xffffffff
    __device__ int up(int v) { return __shfl_up_sync(ALL, v, 1); }
    __device__ int down(int v) { return __shfl_down_sync(ALL, v, 1); }
    """
    (finding,) = claims(source)
    assert (finding.at.line, [place.line for place in finding.repeats]) == (2, [3])
    assert finding.causes[0].line == 1


def test_a_file_that_cmake_builds_for_cuda_only_gets_notes_unless_it_is_named():
    files = {
        "CMakeLists.txt": CUDA_ONLY,
        "src/fast.cu": '#include "../lib/ptx.cuh"\n' + PTX,
        "lib/ptx.cuh": PTX.replace("wait", "halt"),
        "src/shared.cu": PTX,
    }
    assert [f.at.path for f in claims(files)] == ["src/shared.cu"]
    assert len(claims(files, named=["src/fast.cu"])) == 2
    (note,) = (f for f in scan_of(files).findings if f.at.path == "src/fast.cu")
    assert note.message.endswith("CMakeLists.txt builds it for CUDA only.")


def test_a_header_that_only_nvidia_branches_include_is_quiet():
    files = {"k.cu": '#ifndef USE_ROCM\n#include "ptx.cuh"\n#endif\n', "ptx.cuh": PTX}
    assert rules_in(files) == []
    assert rules_in({**files, "other.cu": '#include "ptx.cuh"'}) == ["inline-ptx"]


def test_a_header_may_rely_on_what_its_includer_defines():
    files = {
        "k.cu": '#include "compat.h"\n#include "dot.cuh"\n',
        "compat.h": "#ifdef USE_ROCM\n#define __dp4a(a, b, c) our_dot(a, b, c)\n#endif\n",
        "dot.cuh": "__device__ int dot(int a, int b) { return __dp4a(a, b, 0); }",
    }
    assert rules_in(files) == []


def test_one_include_of_cutlass_speaks_for_all_that_is_built_on_it():
    files = {
        "k.cu": '#include <cutlass/cutlass.h>\n#include "tile.cuh"\n',
        "tile.cuh": "#include <cutlass/array.h>\n" + PTX,
    }
    assert [(f.at.path, f.rule) for f in claims(files)] == [("k.cu", "unportable-library")]


def test_code_for_radeons_alone_may_assume_32_lanes():
    source = "__device__ int f(bool p) { return __popc(__ballot(p)); }"
    assert rules_in({"attention_rdna3.hip": source}) == []
    assert rules_in({"attention_cdna.hip": source}) == ["lane-mask-truncated"]


@pytest.mark.parametrize(
    ("call", "rule"),
    [("__shfl_xor", "mask-in-maskless-call"), ("__shfl_xor_sync", "sync-mask-32bit")],
)
def test_code_for_radeons_alone_keeps_the_faults_that_any_width_has(call, rule):
    source = (
        f"#define NEXT(v) {call}(0xffffffff, v, 1)\n__device__ int f(int v) {{ return NEXT(v); }}"
    )
    assert rules_in({"attention_rdna3.hip": source}) == [rule]


def test_a_flag_in_a_bitwise_and_is_no_reference():
    source = "bool is_mapped(unsigned flags) { return (flags & cudaHostAllocMapped); }"
    assert rules_in({"kernel.hip": source}) == ["cuda-api-name"]


def test_a_template_that_only_nvidia_code_uses_is_quiet():
    source = """
    template <class T> __device__ T first(T v) { return __shfl_xor_sync(0xffffffff, v, 1); }
    #ifndef USE_ROCM
    __global__ void k(int* x) { *x = first(*x); }
    #endif
    """
    assert rules_in(source) == []
    assert rules_in(source.replace("#ifndef", "#ifdef")) == ["sync-mask-32bit"]


@pytest.mark.parametrize(
    ("path", "quiet"),
    [("gemm_sm90.cu", True), ("hopper/k.cu", True), ("chopper.cu", False), ("sm4.cu", False)],
)
def test_a_path_may_name_an_nvidia_architecture(path, quiet):
    assert rules_in({path: PTX}) == ([] if quiet else ["inline-ptx"])


def test_a_fault_inside_a_header_s_helper_is_not_repeated_at_its_callers():
    files = {
        "sum.cuh": """
        __device__ void add_up(float v, float* sums) {
          for (int d = warpSize / 2; d; d /= 2) v += __shfl_down(v, d);
          if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = v;
        }
        """,
        "k.cu": '#include "sum.cuh"\n__global__ void k(float* x) { add_up(x[threadIdx.x], x); }',
    }
    assert [(f.at.path, f.rule) for f in claims(files)] == [("sum.cuh", "lane-index-mismatch")]


def test_a_header_s_device_only_width_is_a_note_until_a_launch_uses_it():
    header = "#ifdef __GFX9__\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif\n"
    (finding,) = scan_of({"width.cuh": header}).findings
    assert (finding.rule, finding.severity) == ("host-device-warp-size", Severity.NOTE)


def test_an_ignore_comment_at_a_cause_in_a_header_silences_its_uses():
    user = '#include "mask.h"\n__device__ int f(int v) { return __shfl_up_sync(ALL, v, 1); }'
    mask = "#define ALL 0xffffffff"
    assert rules_in({"k.cu": user, "mask.h": mask}) == ["sync-mask-32bit"]
    assert rules_in({"k.cu": user, "mask.h": mask + " // waveport: ignore[sync-mask-32bit]"}) == []


def test_a_fault_of_the_scanner_skips_its_file_alone(monkeypatch):
    def unit(project, path, *arguments):
        return [][0] if path == "a.cu" else real_unit(project, path, *arguments)

    real_unit = Unit.of
    monkeypatch.setattr(Unit, "of", unit)
    result = scan_of({"a.cu": "", "b.cu": "#include <cudnn.h>"})
    assert [(s.path, s.reason) for s in result.skipped] == [
        ("a.cu", f"the scanner {SCANNER_FAULT} (IndexError)")
    ]
    assert [finding.at.path for finding in result.findings] == ["b.cu"]


@pytest.fixture
def crashing_rule(monkeypatch):
    def check(unit):
        raise RuntimeError

    monkeypatch.setitem(RULES, "wmma-api", replace(RULES["wmma-api"], check=check))


def test_a_rule_s_crash_costs_only_its_own_findings_and_is_logged(crashing_rule, caplog):
    result = scan_of(PTX)
    assert [finding.rule for finding in result.findings] == ["inline-ptx"]
    reason = f"the rule wmma-api {SCANNER_FAULT} (RuntimeError)"
    assert result.skipped == (Skipped("kernel.cu", reason, unfinished=True),)
    assert [record.exc_info[0] for record in caplog.records] == [RuntimeError]


def test_a_crash_is_never_a_success(crashing_rule, tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void k() {}")
    assert main(["scan", str(tmp_path)]) == 2
    assert review_check(reviewed({}, "int n;")).conclusion == "neutral"
    gated = reviewed({}, "int n;", policy=Policy(fail_on=Severity.HIGH))
    assert review_check(gated).conclusion == "failure"


@pytest.mark.parametrize(
    ("files", "policy"),
    [
        (PTX, {"severities": {"inline-ptx": None}}),
        (PTX, {"severities": {"inline-ptx": Severity.NOTE}}),
        (PTX + "// waveport: ignore-file[inline-ptx]", {}),
        ({"gemm_sm90.cu": PTX}, {}),
    ],
)
def test_detection_comes_before_policy(files, policy):
    assert claims(files, **policy) == []
    assert [f.severity for f in scan_of(files, **policy).detected] == [Severity.CRITICAL]
