"""After its fixes, a file builds with nvcc and gives the results that it gave on 32 lanes."""

import itertools
import random
import re
from pathlib import Path

import pytest

from tests.emulator import programs
from tests.rules.scanning import claims
from tests.toolchain import compile_for_nvidia
from waveport.cli import main
from waveport.findings import apply_edits, edits_overlap

HARMFUL = Path(__file__).with_name("harmful_fixes")
LANE = "const int lane = threadIdx.x % warpSize;"


def per_vendor(amd, nvidia):
    return f"#ifdef __HIPCC__\n{amd}\n#else\n{nvidia}\n#endif\n"


def function_wrappers():
    for taken, given, order, home, shadow in itertools.product(
        ("int", "unsigned"),
        ("(int)", "(unsigned)"),
        ("a, b, c", "a, a, c"),
        ("{}", "namespace util {{\n{}\n}}", "#ifdef __HIPCC__\n{}\n#endif"),
        ("", "int my_dp4a = 3; y[1] = my_dp4a;"),
    ):
        body = per_vendor("return a * b + c;", f"return __dp4a({order});")
        wrapper = f"__device__ {taken} my_dp4a({taken} a, {taken} b, {taken} c) {{\n{body}}}"
        call = f"__dp4a({given}x[threadIdx.x], {given}0x01020304, {given}0)"
        yield home.format(wrapper), f"{shadow} y[threadIdx.x] = {call};"


def macro_wrappers():
    for mask, operands, value, shadow in itertools.product(
        ("0xffffffffu", "ALL_@", "mask"),
        ("v, d", "v, d, 4", "v, d + 1"),
        (
            "x[threadIdx.x]",
            "convert<unsigned, int>(x[threadIdx.x])",
            "(unsigned char)x[threadIdx.x]",
        ),
        ("", "const unsigned ALL_@ = 1;"),
    ):
        before = per_vendor(
            "#define XOR_@(v, d) __shfl_xor(v, d)",
            f"#define XOR_@(v, d) __shfl_xor_sync({mask}, {operands})",
        )
        before += "constexpr unsigned ALL_@ = 0xffffffff;\n"
        before += "template <class A, class B> __device__ A convert(B v) { return v; }"
        yield before, f"{shadow} y[threadIdx.x] = __shfl_xor_sync(0xffffffff, {value}, 5);"


def widths():
    for before, shadow, source in itertools.product(
        (
            "constexpr int W_@ = 32;",
            per_vendor("constexpr int W_@ = 32;", "constexpr int W_@ = 8;"),
        ),
        ("", "const int W_@ = 4;"),
        ("9", "(9)", "(int)9u"),
    ):
        shuffle = f"{shadow} y[lane] = __shfl_sync(__activemask(), x[threadIdx.x], {source}) + W_@;"
        yield before, f"const int lane = threadIdx.x % W_@; {{ {shuffle} }}"


def masks():
    for of_type, predicate, use in itertools.product(
        ("unsigned", "int", "unsigned short"),
        ("x[threadIdx.x] & 1", "0", "1"),
        (
            "__popc(m)",
            "__popc(m & ((1u << lane) - 1))",
            "__popc(m & (m - 1))",
            "__popc(m - 1)",
            "__popc(~m)",
            "__popc(m) + sizeof(m)",
            "__popc(m) + __popcll(m)",
            "__popc(m << lane)",
            "__ffs(m) + (m > 5)",
            "__popc(lane ? m : -1)",
            "__popc(m) + (float)m / 1e9f",
        ),
    ):
        vote = f"{of_type} m = __ballot_sync(__activemask(), {predicate});"
        yield "", f"{LANE} {vote} y[lane] = {use};"


def tiles():
    before = "#define PAIR_@(v) (reinterpret_cast<uint2*>(&(v))[0])\n"
    before += "__device__ unsigned next_row(unsigned& v) { return (&v)[32]; }"
    for use in (
        "tile[threadIdx.x][1]",
        "PAIR_@(tile[1][2]).y",
        "reinterpret_cast<uint2&>(tile[1][2]).y",
        "next_row(tile[0][1])",
        "tile[0][threadIdx.x + 32]",
        "sizeof(tile)",
        "((unsigned*)tile)[40]",
    ):
        fill = "for (int c = 0; c < 32; ++c) tile[threadIdx.x][c] = x[c] + threadIdx.x;"
        declared = "__shared__ __align__(8) unsigned tile[32][32];"
        yield before, f"{declared} {fill} __syncthreads(); y[threadIdx.x] = {use};"


def ladders():
    for counter, first, shadow in itertools.product(
        ("int", "unsigned", "auto", "unsigned char"),
        (" = 16", " = 16u", "{16}", " = (16)"),
        ("", "const int warpSize = 4; y[0] = warpSize;"),
    ):
        steps = f"for ({counter} d{first}; d; d /= 2) v += __shfl_xor_sync(__activemask(), v, d);"
        yield "", f"{LANE} unsigned v = x[lane]; {{ {shadow} {steps} }} if (!lane) y[1] = v;"


def first_values():
    for declared, jump in itertools.product(
        ("int v;", "unsigned u, v;", "Word_@ v;", "WORD_@(v);", "float v, *p;", "int(v);"),
        ("", "if (!x) goto end;"),
    ):
        before = "using Word_@ = unsigned;\n#define WORD_@(name) unsigned name\n"
        shuffle = "y[threadIdx.x] = __shfl_sync(__activemask(), v, 0);"
        yield before, f"{jump} {declared} if (!threadIdx.x) v = x[3] % 99; {shuffle} end:;"


FAMILIES = (function_wrappers, macro_wrappers, widths, masks, tiles, ladders, first_values)


def generated(family, count, numbers):
    parts = list(family())
    for before, body in random.Random(0).sample(parts, min(len(parts), count)):
        source = f"{before}\n__global__ void k(unsigned* x, unsigned* y) {{\n{body}\n}}\n"
        yield f"namespace n@ {{\n{source}}}\n".replace("@", str(next(numbers)))


def fixed(source):
    edits = {edit for finding in claims(source) for edit in finding.fix}
    assert not edits_overlap(edits)
    return apply_edits(source.encode(), edits).decode()


def program(kernels):
    spaces = "".join(kernels)
    runs = "".join(f"run(n{at}::k, {at});" for at in re.findall(r"namespace n(\d+)", spaces))
    return f"""#include <cstdio>
#include <cuda_runtime.h>
{spaces}
template <class Kernel> void run(Kernel kernel, int number) {{
  unsigned host[32], *x, *y;
  for (unsigned i = 0; i < 32; ++i) host[i] = 0x9e3779b9u * (i + 1);
  cudaMalloc(&x, sizeof host); cudaMalloc(&y, sizeof host);
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(y, 0, sizeof host);
  kernel<<<1, 32>>>(x, y);
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d:", number);
  for (unsigned value : host) printf(" %x", value);
  puts("");
}}
int main() {{ {runs} }}
"""


def assert_unharmed(original, result, kernels, folder):
    (folder / "fixed.cu").write_text(result)
    assert compile_for_nvidia(folder / "fixed.cu") == ""
    before, after = (
        programs.run(programs.build_text(text, folder, wave=32)) for text in (original, result)
    )
    assert (before.status, before.printed.count("\n")) == (0, kernels)
    assert after.printed.splitlines() == before.printed.splitlines()


@pytest.mark.compiler
def test_suggestions_keep_generated_kernels_building_and_their_results_the_same(tmp_path):
    pairs, numbers = [], itertools.count()
    for family in FAMILIES:
        sources = generated(family, 100, numbers)
        changed = [(source, after) for source in sources if (after := fixed(source)) != source]
        assert changed, f"no fix of {family.__name__} is tried"
        pairs += changed
    original, result = (program(side) for side in zip(*pairs, strict=True))
    assert_unharmed(original, result, len(pairs), tmp_path)


@pytest.mark.compiler
def test_so_does_fix_with_its_header_and_no_compiler_to_check_it(tmp_path, monkeypatch):
    numbers = itertools.count()
    kernels = [source for family in FAMILIES for source in generated(family, 6, numbers)]
    path = tmp_path / "project/k.cu"
    path.parent.mkdir()
    path.write_text(original := program(kernels))
    for compiler in ("hip_compiler", "cuda_compiler"):
        monkeypatch.setattr(f"waveport.cli.fixing.{compiler}", lambda: None)

    main(["scan", "--fix", str(path.parent)])
    assert "hip_compat.h" in path.read_text()
    assert_unharmed(original, path.read_text(), len(kernels), tmp_path)


@pytest.mark.parametrize("name", ["comma", "dp4a", "m_sub", "maskvar", "pad_macro"])
def test_a_fault_with_no_safe_edit_is_reported_without_one(name):
    findings = claims((HARMFUL / f"{name}.cu").read_text())
    assert [finding.fix for finding in findings] == [()]


def test_a_width_is_not_named_by_a_constant_that_a_local_hides():
    assert "v, 0, 32)" in fixed((HARMFUL / "shadow.cu").read_text())


def test_a_wrapper_in_a_namespace_is_named_in_full():
    source = (HARMFUL / "ldcs.cu").read_text()
    assert fixed(source) == source.replace("= __ldcs(", "= ::util::safe_ldcs(")
