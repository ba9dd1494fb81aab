"""A suggestion is offered only where it is the whole fix."""

import pytest

from tests.rules.scanning import claims, with_fix

LANE = "const int lane = threadIdx.x % warpSize;"
LADDER = "int v = x[lane]; for (int d = 16; d > 0; d /= 2) v += __shfl_down(v, d);"
WRAPPERS = """
#ifdef USE_ROCM
#define SHFL(v, s) __shfl(v, s)
#define XOR(v, d) __shfl_xor(v, d)
#else
#define SHFL(v, s) __shfl_sync(0xffffffff, v, s)
#define XOR(v, d) __shfl_xor_sync(0xffffffff, v, d)
#endif
"""


def kernel(body, before=""):
    return f"{before}\n__global__ void k(int* x) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    "source",
    [
        kernel("unsigned m = __ballot(x[0]); x[threadIdx.x % 32] = __popc(m);"),
        kernel(LANE + "unsigned m = __ballot(x[0]); x[lane] = __clz(m);"),
        kernel(LANE + "unsigned m = __ballot(x[0]); x[lane] = m == 0xffffffff;"),
        kernel(LANE + "unsigned m = __ballot(x[0]); x[lane] = elsewhere(m);"),
        kernel(LANE + "unsigned m = __ballot(x[0]), n = 0; x[lane] = __popc(m) + n;"),
        kernel("x[0] = __shfl_xor_sync(0xffffffff, x[0], 1);"),
        kernel("x[0] = __shfl_xor_sync(0x0000ffff, x[0], 1);", WRAPPERS),
        kernel("x[0] = __shfl_sync(0xffffffff, x[0], 1);", WRAPPERS),
        kernel("x[0] = __shfl_xor_sync(0xffffffff, x[0], 1);") + WRAPPERS,
        kernel("x[threadIdx.x % 32] = SHFL(x[0], 0);", WRAPPERS),
        kernel("__shared__ int t[32][32]; fill(&t[0][0]); x[0] = t[threadIdx.x][0];"),
        kernel("__shared__ int t[32][32]; fill(t); x[0] = t[threadIdx.x][0];"),
        kernel("__shared__ int t[384][32]; x[0] = t[threadIdx.x][0];"),
        kernel("#if __CUDA_ARCH__ >= 610\nx[0] = __dp4a(x[0], x[1], 0);\n#endif"),
        kernel(
            "#if __CUDA_ARCH__ >= 800\nx[0] = kStages;\n#endif",
            "#if __CUDA_ARCH__ >= 800\nconstexpr int kStages = 4;\n#endif",
        ),
        kernel("#ifdef __HIPCC__\nx[0] = __shfl(x[0], x[1], 16, 32);\n#endif"),
        kernel("x[0] = __shfl_down(0xffffffff, x[0], 1);"),
        kernel(LANE + "x[lane] = __popc(~__ballot(x[0]));"),
        kernel(LANE + "x[lane] = __popc(__ballot(x[0])) == 32;"),
        kernel(LANE + LADDER + "if (lane == 0) x[0] = v / 32;"),
        kernel(
            LANE + LADDER + "__shared__ int p[8]; if (lane == 0) p[threadIdx.x / warpSize] = v;"
            "for (int i = 0; i < 8; ++i) x[i] = p[i];"
        ),
    ],
)
def test_an_edit_that_might_not_be_enough_is_not_offered(source):
    (finding,) = claims(source)
    assert finding.fix == ()


def test_a_width_is_suggested_by_the_author_s_own_name_for_it():
    source = kernel("x[threadIdx.x % GROUP] = __shfl(x[0], 0);", "constexpr int GROUP = 32;")
    (finding,) = claims(source)
    assert "__shfl(x[0], 0, GROUP)" in with_fix(source, finding)


@pytest.mark.parametrize("included_first", [True, False])
def test_a_wrapper_is_suggested_only_below_its_include(included_first):
    parts = ['#include "lanes.h"', kernel("x[0] = __shfl_xor_sync(0xffffffff, x[0], 1);")]
    source = "\n".join(parts if included_first else parts[::-1])
    (finding,) = claims({"kernel.cu": source, "lanes.h": WRAPPERS})
    assert bool(finding.fix) == included_first


def test_a_cast_takes_in_a_whole_conditional():
    source = (
        "__global__ void a(); __global__ void b();\n"
        "void f(bool p) { hipFuncSetCacheConfig(p ? a : b, hipFuncCachePreferL1); }"
    )
    (finding,) = claims(source)
    assert "((const void*)(p ? a : b), " in with_fix(source, finding)


@pytest.mark.parametrize(
    ("branches", "addition"),
    [
        (">= 700\nx[0] = 1;", "`|| defined("),
        ("< 700\nassert(0);\n#else\nx[0] = 1;", "`&& !defined("),
    ],
)
def test_an_arch_guard_s_hint_lets_amd_into_the_working_branch(branches, addition):
    (finding,) = claims(kernel(f"#if __CUDA_ARCH__ {branches}\n#endif"))
    assert addition in finding.hint
