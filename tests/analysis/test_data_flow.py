"""A value keeps its meaning through joins, overloads, traits classes and launches."""

import pytest

from tests.rules.scanning import claims, rules_in
from waveport.vendors.targets import TARGETS

STRIDE = "for (int i = lane; i < n; i += 32) atomicAdd(out, x[i]);"
LEADER = "if (threadIdx.x % warpSize == 0) atomicAdd(out, v);"
SKIPS = ["reduction-skips-lanes"]


def kernel(body, before="", head=""):
    return f"{before}\n{head} __global__ void k(float* x, float* out, int n) {{\n{body}\n}}\n"


def ladder(width):
    return f"for (int d = {width} / 2; d > 0; d /= 2) v += __shfl_down(v, d);"


@pytest.mark.parametrize(
    "setting",
    [
        "int lane; if (n > 9) lane = threadIdx.x % warpSize; else lane = __lane_id();",
        "int lane = 0; if (n > 0) lane = threadIdx.x % warpSize;",
        "int lane; if (n < 0) return; else lane = threadIdx.x % warpSize;",
        "int lane; switch (n) { case 1: lane = __lane_id(); break; default: return; }",
        "int lane; do { lane = __lane_id(); } while (0);",
        "const int lane = n ? threadIdx.x % warpSize : __lane_id();",
        "int lane; by_reference(lane);",
        "int lane; by_pointer(&lane);",
        "int lane; auto set = [&] { lane = __lane_id(); }; set();",
        "Place p; p.lane = __lane_id(); const int lane = p.lane;",
        "const Place p{int(__lane_id())}; const int lane = p.lane;",
        "int lane = threadIdx.x % warpSize; { int lane = 0; out[lane] = 0; }",
    ],
)
def test_a_lane_is_a_lane_however_it_is_set(setting):
    before = """
    struct Place { int lane; };
    __device__ void by_reference(int& lane) { lane = threadIdx.x % warpSize; }
    __device__ void by_pointer(int* lane) { *lane = threadIdx.x % warpSize; }
    """
    assert rules_in(kernel(setting + STRIDE, before)) == ["lane-index-mismatch"]


@pytest.mark.parametrize(
    "setting",
    [
        "int lane = threadIdx.x % warpSize; lane = threadIdx.x % 32;",
        "int lane = __lane_id(); if (n) lane = threadIdx.x % 32; else lane = threadIdx.x & 31;",
        "int lane = __lane_id(); elsewhere(&lane);",
        "int lane = threadIdx.x % 32; { int lane = __lane_id(); out[lane] = 0; }",
    ],
)
def test_a_lane_that_is_overwritten_or_hidden_is_none(setting):
    assert rules_in(kernel(setting + STRIDE)) == []


@pytest.mark.parametrize(("argument", "expected"), [("x[threadIdx.x]", SKIPS), ("int(*x)", [])])
def test_an_argument_s_type_chooses_the_overload(argument, expected):
    before = f"""
    __device__ int sum(int v) {{ {ladder("warpSize")} return v; }}
    __device__ float sum(float v) {{ {ladder(32)} return v; }}
    """
    assert rules_in(kernel(f"auto v = sum({argument}); {LEADER}", before)) == expected


@pytest.mark.parametrize(("other", "expected"), [(32, SKIPS), ("warpSize", [])])
def test_an_ambiguous_call_is_known_only_where_its_meanings_agree(other, expected):
    before = f"""
    __device__ float sum(float v) {{ {ladder(32)} return v; }}
    __device__ double sum(double v) {{ {ladder(other)} return v; }}
    """
    body = f"T v = x[threadIdx.x]; v = sum(v); {LEADER}"
    assert rules_in(kernel(body, before, "template <class T>")) == expected


@pytest.mark.parametrize(("element", "expected"), [("float", SKIPS), ("double", [])])
def test_a_traits_class_gives_its_specialisation_s_width(element, expected):
    before = """
    template <class T> struct Traits { static constexpr int width = 64; };
    template <> struct Traits<float> { static constexpr int width = 32; };
    """
    body = f"using Own = Traits<{element}>; float v = *x; {ladder('Own::width')} {LEADER}"
    assert rules_in(kernel(body, before)) == expected


@pytest.mark.parametrize(
    ("launch", "expected"),
    [
        ("k<Config<32>><<<1, 256>>>(x, x, 0);", SKIPS),
        ("k<Config<64>><<<1, 256>>>(x, x, 0);", []),
        ("auto f = k<Config<32>>; f<<<1, 256>>>(x, x, 0);", SKIPS),
        ("hipLaunchKernelGGL(HIP_KERNEL_NAME(k<Config<32>>), 1, 256, 0, 0, x, x, 0);", SKIPS),
        ("if (p.warpSize == 32) k<Config<32>><<<1, 256>>>(x, x, 0);", []),
        ("if (warp_size_of(x) == 32) k<Config<64>><<<1, 256>>>(x, x, 0);", []),
    ],
)
@pytest.mark.parametrize("in_a_header", [False, True])
def test_a_launch_gives_a_kernel_its_width(launch, expected, in_a_header):
    before = "template <int W> struct Config { static constexpr int width = W; };"
    device = kernel(f"float v = *x; {ladder('C::width')} {LEADER}", before, "template <class C>")
    host = f"void run(float* x, const hipDeviceProp_t& p) {{ {launch} }}"
    files = {"k.cuh": device, "run.cu": f'#include "k.cuh"\n{host}'}
    assert rules_in(files if in_a_header else device + host) == expected


def test_a_32_among_many_sizes_is_no_warp():
    body = f"float v = x[threadIdx.x % N]; {ladder('warpSize')} if (threadIdx.x % N == 0) *out = v;"
    launches = "".join(f"if (n == {n}) k<{n}><<<1, 256>>>(x, x, n);" for n in (8, 16, 32))
    assert (
        rules_in(kernel(body, head="template <int N>") + f"void f(float* x, int n) {{{launches}}}")
        == []
    )


def test_a_header_s_own_fault_is_not_repeated_at_its_launch():
    device = kernel(f"float v = x[W]; {ladder(32)} {LEADER}", head="template <int W>")
    host = '#include "k.cuh"\nvoid run(float* x) { k<32><<<1, 256>>>(x, x, 0); }'
    (finding,) = claims({"k.cuh": device, "run.cu": host})
    assert [at.path for at in (finding.at, *finding.repeats)] == ["k.cuh"]


def test_a_launch_in_another_source_reaches_its_kernel_through_their_prototype():
    files = {
        "k.h": "__global__ void k(float* x, float* out, int n);",
        "k.cu": kernel("out[blockDim.x / warpSize] = 0;", '#include "k.h"'),
        "run.cu": '#include "k.h"\nvoid run(float* x) { k<<<1, 32>>>(x, x, 0); }',
    }
    assert rules_in(files) == ["block-below-wave"]


@pytest.mark.parametrize(
    ("macro", "widths", "target", "expected"),
    [
        ("__GFX9__", (64, 32), "gfx942", "32 on the host and 64"),
        ("__GFX11__", (32, 64), "gfx1100", "64 on the host and 32"),
    ],
)
def test_the_two_passes_may_disagree_either_way_round(macro, widths, target, expected):
    files = {
        "wave.h": "#ifdef {}\n#define WAVE {}\n#else\n#define WAVE {}\n#endif".format(
            macro, *widths
        ),
        "run.cu": '#include "wave.h"\n__global__ void k();\nvoid run() { k<<<1, 4 * WAVE>>>(); }',
    }
    (finding,) = claims(files, targets=(TARGETS[target],))
    assert expected in finding.title


def test_a_size_that_both_passes_agree_on_is_no_fault():
    source = """
    #ifdef __GFX9__
    #define WAVE 64
    #else
    #define WAVE 32
    #endif
    #define THREADS (1024 / WAVE * WAVE)
    __global__ void k();
    void run() { k<<<1, THREADS>>>(); }
    """
    assert rules_in(source) == []
