import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.scanning import rules_in, scan_of, tree_of
from waveport.findings import Severity
from waveport.policy import Policy
from waveport.project.project import Project

PTX = '__device__ void wait() { asm volatile("bar.sync 0;"); }\n'


def reach(test, before="", **policy):
    """How surely an AMD build sees the code under `#if test`."""
    findings = scan_of(f"{before}\nint outside;\n#if {test}\n{PTX}#endif\n", **policy).findings
    severities = [finding.severity for finding in findings if finding.rule == "inline-ptx"]
    return {(): "never", (Severity.NOTE,): "perhaps", (Severity.CRITICAL,): "surely"}[*severities,]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("defined(USE_ROCM)", "surely"),
        ("not defined __HIP_PLATFORM_AMD__", "never"),
        ("__CUDA_ARCH__ >= 800", "never"),
        ("!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800", "surely"),
        ("defined(__CUDACC__)", "surely"),
        ("defined(__NVCC__) || defined(_MSC_VER)", "never"),
        ("CUDART_VERSION >= 11000", "never"),
        ("defined(__gfx942__) && defined(__GFX9__)", "surely"),
        ("defined(__gfx90a__)", "never"),
        ("ROCM_VERSION >= 70000 && HIP_VERSION_MAJOR == 7", "surely"),
        ("!defined(PADDLE_WITH_HIP)", "never"),
        ("!KOKKOS_ENABLE_HIP", "never"),
        ("!defined(MYLIB_ROCM_BUILD)", "never"),
        ("defined(GGML_USE_MUSA)", "never"),
        ("!defined(GGML_HIP_NO_VMM)", "surely"),
        ("defined(MYLIB_FAST_PATH)", "perhaps"),
        ("!defined(MYLIB_FAST_PATH)", "perhaps"),
        ("defined(MYLIB_FAST_PATH) && !defined(USE_ROCM)", "never"),
        ("defined(MYLIB_FAST_PATH) || defined(USE_ROCM)", "surely"),
        ("__has_include(<cuda/ptx>)", "perhaps"),
        ("1 / 0", "perhaps"),
        ("(1", "perhaps"),
    ],
)
def test_a_condition_is_decided_as_for_an_amd_build(test, expected):
    assert reach(test) == expected


def test_the_configuration_decides_what_the_code_cannot():
    assert reach("LEVEL > 1", defines={"LEVEL": "2"}) == "surely"
    assert reach("ROCM_VERSION >= 70000", rocm=(6, 4)) == "never"


@pytest.mark.parametrize(
    ("before", "test", "expected"),
    [
        (
            "#ifdef USE_ROCM\n#define ON_GREEN 0\n#else\n#define ON_GREEN 1\n#endif",
            "ON_GREEN",
            "never",
        ),
        ("#if __CUDA_ARCH__ >= 530\n#define HAS_PTX\n#endif", "defined(HAS_PTX)", "never"),
        ("#ifdef RED\n#include <hip/hip_runtime.h>\n#endif", "!defined(RED)", "never"),
        ("#ifdef GREEN\n#else\n#include <hip/hip_runtime.h>\n#endif", "GREEN", "never"),
        ("#ifndef LEVEL\n#define LEVEL 2\n#endif", "LEVEL == 2", "surely"),
        ("#define AT_LEAST(a, b) ((a) >= \\\n (b))", "AT_LEAST(3, 2)", "surely"),
        ("#define CAT(a, b) a##b\n#define V1 1", "CAT(V, 1)", "surely"),
        ("#define ON 1\n#undef ON", "ON", "never"),
        ("#ifdef MAYBE\n#define ON 1\n#endif", "ON", "perhaps"),
        ("#define LOOP LOOP", "LOOP", "perhaps"),
    ],
)
def test_a_condition_follows_the_file_s_own_macros(before, test, expected):
    assert reach(test, before) == expected


def test_a_switch_around_the_whole_file_or_around_vendor_branches_is_on():
    assert rules_in(f"#ifdef WITH_CUDA\n{PTX}#endif\n") == ["inline-ptx"]
    assert rules_in(f"int n;\n#ifdef BF16\n#ifdef USE_ROCM\n#endif\n{PTX}#endif\n") == [
        "inline-ptx"
    ]


def test_a_chain_that_names_amd_settles_its_earlier_branches():
    assert rules_in(f"#if USE_CUDA\n{PTX}#elif USE_HIP\nint n;\n#endif\n") == []


@pytest.mark.parametrize(
    ("test", "quiet"),
    [("if constexpr (!kIsAmd)", True), ("if (!is_rocm())", True), ("if (kIsAmd)", False)],
)
def test_a_guard_may_be_a_cpp_if(test, quiet):
    source = f"""
    #ifdef USE_ROCM
    constexpr bool kIsAmd = true;
    #else
    constexpr bool kIsAmd = false;
    #endif
    template <class T> __device__ void wait() {{ {test} {{ asm("bar.sync 0;"); }} }}
    """
    assert rules_in(source) == ([] if quiet else ["inline-ptx"])


def test_a_macro_s_body_counts_only_where_it_may_be_used():
    macro = '#define WAIT() asm volatile("bar.sync 0;")\n'
    assert rules_in(macro) == []
    assert rules_in(macro + "__device__ void f() { WAIT(); }") == ["inline-ptx"]
    assert rules_in({"exports.cuh": macro}) == ["inline-ptx"]


def test_a_host_function_is_read_as_the_host_pass_sees_it():
    source = """
    void reset() {
    #ifndef __HIP_DEVICE_COMPILE__
      cudaCtxResetPersistingL2Cache();
    #endif
    }
    """
    assert rules_in(source) == ["unsupported-api"]


def test_an_include_is_found_beside_its_file_before_anywhere_else():
    files = {
        "a/k.cu": '#include "config.h"\n#if FAST\n' + PTX + "#endif\n",
        "a/config.h": "#define FAST 0",
        "b/config.h": "#define FAST 1",
    }
    assert rules_in(files) == []
    del files["a/config.h"]
    assert rules_in(files) == ["inline-ptx"]


def expressions():
    def binary(parts):
        symbols = st.sampled_from(["+", "-", "*", "&", "|", "^", "<", "==", ">="])
        return st.builds("({} {} {})".format, parts, symbols, parts)

    return st.recursive(st.integers(0, 99).map(str), binary, max_leaves=6)


@given(expressions())
def test_a_condition_s_arithmetic_agrees_with_python_s(expression):
    assert reach(f"{expression} == {int(eval(expression))}") == "surely"


def test_the_outline_names_functions_and_tells_their_kinds():
    source = """
    #define INLINE __device__ __forceinline__
    namespace ops { struct Pair { Pair(int a) : a{a}, b(2) {} int a, b; };
    template <int N = (1 > 0), class T = void>
    INLINE float twice(float x, Options o = {}) { return 2 * x; } }
    const int table[] = {1, 2};
    extern "C" __global__ void __launch_bounds__(64) run(float* x)
    {
      if (x) { *x = twice(*x); }
    }
    """
    outline = Project(tree_of(source), Policy()).outline("kernel.cu")
    assert [(f.name, f.kind, f.line, f.end_line) for f in outline.functions] == [
        ("Pair", "host", 2, 2),
        ("twice", "device", 3, 4),
        ("run", "kernel", 6, 9),
    ]
