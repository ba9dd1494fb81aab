"""How shuffles, votes and the warp size are spelled afterwards."""

import pytest

from tests.port.ports import last_lines, port_of, ported, texts

WIDTH = "#ifdef __HIPCC__\n#define WARP 64\n#else\n#define WARP 32\n#endif\n"
HIP = "#include <hip/hip_runtime.h>\n"


def kernel(body):
    return f"__global__ void k(int* x, int v, unsigned m) {{ {body} }}"


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("*x = __shfl_sync(0xffffffff, v, 0);", "*x = __shfl(v, 0, 32);"),
        ("*x = __shfl_xor_sync(m, v, 1, 8);", "*x = __shfl_xor(v, 1, 8);"),
        ("*x = __shfl_up(v, 1);", "*x = __shfl_up(v, 1, 32);"),
        ("*x = __shfl_sync(/* all */ ~0u, v, 0);", "*x = __shfl(/* all */ v, 0, 32);"),
        ("*x = __shfl_sync\n(~0u, v, 0);", "*x = __shfl\n(v, 0, 32);"),
        ("*x = __shfl_sync(m, v, v<m, 8);", "*x = __shfl(v, v<m, 8);"),
        ("*x = __shfl_sync(m, v<m, v>3, 8);", "*x = warp32_shfl(m, v<m, v>3, 8);"),
        ("*x = __shfl_sync(m, f<1, 2>(v), 0);", "*x = __shfl(f<1, 2>(v), 0, 32);"),
        ("*x = __ballot_sync(~0u, v);", "*x = warp32_ballot(v);"),
        ("*x = __any_sync(m, v);", "*x = warp32_any(m, v);"),
        ("*x = ::cub::LaneId() ^ 1;", "*x = warp32_lane_id() ^ 1;"),
        ("__syncwarp(m);", "__syncwarp();"),
        ("int half = 2; *x = half * warpSize;", "int half = 2; *x = half * 32;"),
        ("{ int warpSize = 8; *x = warpSize; } *x = warpSize;", None),
    ],
)
def test_cuda_keeps_its_warps_of_32(cuda, hip):
    assert last_lines(kernel(cuda)) == kernel(hip or cuda.removesuffix("warpSize;") + "32;")


def test_a_launch_counts_in_warps_and_a_report_keeps_the_true_width():
    host = (
        'void f(cudaDeviceProp p) { printf("%d", p.warpSize); k<<<1, 4 * p.warpSize>>>(0, 0, 0); }'
    )
    result = ported(kernel("x[threadIdx.x / 32] = 1;") + "\n" + host)
    assert 'printf("%d", p.warpSize); k<<<1, 4 * 32>>>' in result


def test_code_that_follows_the_hardware_only_loses_its_masks():
    ladder = "for (int d = WARP / 2; d; d /= 2) v += {}; x[threadIdx.x % WARP] = v;"
    result = ported(WIDTH + kernel(ladder.format("__shfl_xor_sync(0xffffffff, v, d)")))
    assert result.endswith(WIDTH + kernel(ladder.format("__shfl_xor(v, d)")))


@pytest.mark.parametrize(
    ("header", "vote"),
    [
        (WIDTH, "warp32_any(v)"),
        (WIDTH + "#define LANE (threadIdx.x % WARP)\n", "__any(v)"),
        (WIDTH + "#define FIRST(v) __shfl(v, 0)\n", "__any(v)"),
        (f"int width() {{\n{WIDTH.replace('#define WARP', 'return')}; }}\n", "__any(v)"),
    ],
    ids=["unused", "used", "shared lane code", "returned"],
)
def test_a_width_of_64_counts_only_where_something_may_follow_it(header, vote):
    files = {"k.cu": '#include "a.h"\n' + kernel("*x = __any_sync(~0u, v);"), "a.h": header}
    result = texts(port_of(files))
    assert result["k.hip"].endswith(kernel(f"*x = {vote};"))
    assert result["a.h"] == header


def test_a_function_in_warps_of_32_keeps_its_warp_size_among_wide_code():
    ladder = "for (int d = {} / 2; d; d /= 2) v += {}; x[threadIdx.x / 32] = v;"
    wide = WIDTH + "__device__ int lane() { return threadIdx.x % warpSize + WARP; }\n"
    result = ported(wide + kernel(ladder.format("warpSize", "__shfl_down_sync(~0u, v, d)")))
    assert result.endswith(wide + kernel(ladder.format("32", "__shfl_down(v, d, 32)")))


def test_a_function_that_mixes_both_widths_is_listed():
    body = "x[threadIdx.x / 32] = __shfl_down_sync(~0u, v, WARP_SIZE / 2);"
    port = port_of({"k.cu": WIDTH.replace("WARP", "WARP_SIZE") + kernel(body)})
    (left,) = [left for left in port.leftovers if left.rule == "mixed-widths"]
    assert "WARP_SIZE / 2, 32)" in texts(port)[left.path].split("\n")[left.line - 1]


def test_sound_hip_code_is_not_touched():
    text = HIP + kernel("x[threadIdx.x % warpSize] = __popcll(__ballot(v)) + __shfl(v, 0);")
    assert ported(text, "k.hip") == text


def test_hip_code_that_a_safe_fix_mends_keeps_the_whole_wave():
    body = "unsigned b = __ballot(v); x[threadIdx.x % warpSize] = __popc(b);"
    mended = body.replace("unsigned", "unsigned long long").replace("popc", "popcll")
    assert ported(HIP + kernel(body), "k.hip") == HIP + kernel(mended)


def test_a_header_and_all_its_includers_agree_on_the_width():
    files = {
        "a.cu": '#include "sum.cuh"\n' + kernel("*x = first(v);"),
        "b.cu": '#include "sum.cuh"\n' + kernel("x[threadIdx.x / warpSize] = first(v);"),
        "sum.cuh": "__device__ int first(int v) { return __shfl_sync(~0u, v, 0); }\n",
    }
    result = texts(port_of(files, "a.cu", "b.cu"))
    assert "__shfl(v, 0, 32)" in result["sum.cuh"]
    assert "threadIdx.x / 32" in result["b.hip"]


def test_the_projects_own_shuffle_is_ported_inside_and_its_calls_stay():
    shim = "__device__ int __shfl_sync(unsigned, int v, int l) { return __shfl(v, l%s); }\n"
    rest = "#endif\n" + kernel("x[threadIdx.x % 32] = __shfl_sync(~0u, v, 0);")
    assert ported("#ifdef __HIPCC__\n" + shim % "" + rest).endswith(shim % ", 32" + rest)
