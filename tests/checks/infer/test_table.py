"""What `waveport init --check` drafts. One draft is also run, in test_harness.py."""

import tomllib
from functools import reduce
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.transformations import TRANSFORMATIONS
from tests.runner.projects import project
from waveport.checks.formula import evaluate
from waveport.checks.infer.arguments import UndraftableError
from waveport.checks.infer.kernels import home_of, kernels_of
from waveport.checks.infer.polynomial import Polynomial
from waveport.checks.infer.table import draft_check
from waveport.config import Config
from waveport.project.project import Project
from waveport.trees.tree import MemoryTree

__all__ = ["project"]

SOURCE = """\
/* A licence,
   of several lines. */
#define TILE 16
typedef float real;
__global__ void row_sum(const float* __restrict__ x, float* y, int cols) {
  float v = 0;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) v += x[blockIdx.x * cols + i];
  atomicAdd(&y[blockIdx.x], v);
}
namespace ops {
template <typename T, int VEC = 2>
__global__ void __launch_bounds__(256) axpy(T a, const T* in, T* out, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) out[i] = a * in[i] + out[i];
}
}
__global__ void matmul(real* A, real* B, real* C, int M, int N, int K) {
  int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
  if (row >= M || col >= N) return;
  float s = 0;
  for (int k = 0; k < K; ++k) s += A[row * K + k] * B[k * N + col];
  C[row * N + col] = s;
}
__global__ void shift(const half* x, half* y, int d) {
  const half* row = x + blockIdx.x * d;
  y += blockIdx.x * d;
  for (int i = threadIdx.x; i < d; i += blockDim.x) y[i] = row[i + 1];
}
__global__ void wide(const float* x, float4* y, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = reinterpret_cast<const float4*>(x)[i];
  if (i == 0) *count = n;
}
__global__ void rows(float** table) {}
void run(float* a, float* b, float* c, int rows, int m, int n, int k, cudaStream_t stream) {
  const int threads = 128;
  row_sum<<<rows, threads, 0, stream>>>(a, b, n);
  dim3 block(TILE, TILE), grid;
  grid.x = n / block.x;
  grid.y = m / block.y;
  matmul<<<grid, block>>>(a, b, c, m, n, k);
  hipLaunchKernelGGL((ops::axpy<double, 4>), dim3(k / 64), dim3(64), 0, stream, 2.0, a, b, k);
}
"""
LAUNCHES = {
    "row_sum": "row_sum<<<rows, 128>>>(x, y, cols)",
    "axpy": "ops::axpy<double, 4><<<n / 64, 64>>>(a, in_, out, n)",
    "matmul": "matmul<<<dim3(N / TILE, M / TILE), dim3(TILE, TILE)>>>(A, B, C, M, N, K)",
    "shift": "shift<<<blocks, 256>>>(x, y, d)",
    "wide": "wide<<<(n + 255) / 256, 256>>>(x, y, count, n)",
}
SHAPES = {
    "row_sum": [["rows", "cols"], ["rows"]],
    "axpy": [["n"], ["n"]],
    "matmul": [["M", "K"], ["K", "N"], ["M", "N"]],
    "shift": [["blocks * d + 1"], ["blocks", "d"]],
    "wide": [["n", 4], ["n", 4], [1]],
}


def drafted(project, file):
    project.waveport("init", "--check", file)
    config = tomllib.loads((project.root / "waveport.toml").read_text())
    return {check["name"]: check for check in config["check"]}


@pytest.mark.parametrize(
    "saved", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_launches_and_shapes_follow_the_source(project, saved):
    project.write({"k.cu": saved.encode()})
    checks = drafted(project, "k.cu")

    assert {name: check["launch"] for name, check in checks.items()} == LAUNCHES
    assert {k: [a["shape"] for a in c["args"].values()] for k, c in checks.items()} == SHAPES
    assert [name for name, a in checks["matmul"]["args"].items() if a.get("out")] == ["C"]
    assert checks["axpy"]["cases"] == [{"a": 2.0, "n": 1024}]
    out = {"dtype": "float64", "shape": ["n"], "fill": "normal", "out": True}
    assert checks["axpy"]["args"]["out"] == out
    assert "Left out rows: table is a pointer to pointers." in project.out
    assert project.out.count("GUESS: the grid and the block") == 2


def test_a_kernel_of_the_same_name_in_another_file_gets_its_own_check(project):
    kernel = "__global__ void k(int* y) { y[threadIdx.x] = 1; }"
    project.write({"a.cu": kernel, "b.cu": kernel})
    for file in ("a.cu", "b.cu", "b.cu"):
        checks = drafted(project, file)
    assert list(checks) == ["k", "k in b.cu"]


def test_an_index_that_is_set_anew_has_new_bounds(project):
    kernel = """__global__ void flip(const float* a, float* b, int rows, int cols) {
      __shared__ float tile[16][17];
      int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
      if (x < cols && y < rows) tile[threadIdx.y][threadIdx.x] = a[y * cols + x];
      __syncthreads();
      x = blockIdx.y * 16 + threadIdx.x;
      y = blockIdx.x * 16 + threadIdx.y;
      if (x < rows && y < cols) b[y * rows + x] = tile[threadIdx.x][threadIdx.y];
    }"""
    project.write({"k.cu": kernel})

    shapes = [each["shape"] for each in drafted(project, "k.cu")["flip"]["args"].values()]

    assert shapes == [["rows", "cols"], ["cols", "rows"]]


@given(st.lists(st.integers(0, 99), min_size=4, max_size=4), st.integers(1, 9))
def test_a_simplified_formula_keeps_its_value(numbers, by):
    a, b, n, m = numbers
    of = Polynomial.of
    formula = ((of("n") - of(1)) * of("m") * of(a) - of(b)) // of(by) - of("m")
    value = evaluate(str(formula), {"n": n, "m": m}, whole=True)
    assert value == ((n - 1) * m * a - b) // by - m


def draft_of(source, kernel):
    tree = Project(MemoryTree({"k.cu": source.encode()}), Config().policy)
    (found,) = (each for each in kernels_of(tree, "k.cu") if each.name == kernel)
    return tomllib.loads(draft_check(home_of(tree, found), kernel, "k.cu"))["check"][0]


FILL = """\
constexpr int kItems = 16;
struct Args { const void* x; float* y; int* done; int rows; long stride; float* unused; };
template <class T> struct Traits { using in = T; static constexpr int threads = 64; };
__device__ int first(int row) { return row * kItems; }
template <class K> __global__ void fill(Args a) {
  int row = blockIdx.x * K::threads + threadIdx.x;
  auto* x = static_cast<const typename K::in*>(a.x) + row * a.stride;
  if (row >= a.rows) return;
  for (int j = 0; j < kItems; ++j) a.y[first(row) + j] = x[j];
  atomicAdd(a.done, 1);
}
template <class T> void go(Args a) {
  int blocks = (a.rows + 63) / 64;
  fill<Traits<T>><<<blocks, Traits<T>::threads>>>(a);
}
template void go<double>(Args);
"""


def test_a_struct_is_filled_and_a_template_gets_its_launchers_arguments():
    check = draft_of(FILL, "fill")

    assert check["launch"] == (
        "Args a{}; a.x = x; a.y = y; a.done = done; a.rows = rows; a.stride = stride;"
        " fill<Traits<double>><<<(rows + 63) / 64, 64>>>(a)"
    )
    assert check["cases"] == [{"rows": 1024, "stride": 16}]
    assert check["args"]["x"]["dtype"] == "float64"
    assert check["args"]["y"]["shape"] == ["rows", 16]
    assert check["args"]["done"] == {"dtype": "int32", "shape": [1], "fill": "zeros", "out": True}


@pytest.mark.parametrize(
    ("before", "inside"), [("#define N (1 << 24)", ""), ("", "const int N = 1 << 24;")]
)
def test_a_size_that_is_too_large_to_emulate_is_left_to_the_case(before, inside):
    source = f"""{before}
    __global__ void k(float* y, int n) {{ y[blockIdx.x * blockDim.x + threadIdx.x] = n; }}
    int main() {{ {inside} float* y; int block = 512; k<<<N / block, block>>>(y, N); }}"""

    check = draft_of(source, "k")

    assert (check["launch"], check["cases"]) == ("k<<<n / 512, 512>>>(y, n)", [{"n": 1024}])


def test_a_macro_may_instantiate_the_launcher():
    by_macro = "#define FOR(T) template void go<T>(Args)\nFOR(double);"
    source = FILL.replace("template void go<double>(Args);", by_macro)
    assert draft_of(source, "fill") == draft_of(FILL, "fill")


CASES = sorted((Path(__file__).parents[2] / "rules/cases").glob("*.cu"))


def drafts_of(source):
    tree = Project(MemoryTree({"k.cu": source.encode()}), Config().policy)
    for kernel in kernels_of(tree, "k.cu"):
        try:
            yield draft_check(home_of(tree, kernel), kernel.name, "k.cu").replace("wrapped::", "")
        except UndraftableError as error:
            yield str(error)


@settings(max_examples=60)
@given(
    st.sampled_from([FILL, SOURCE]) | st.sampled_from(CASES).map(Path.read_text),
    st.lists(st.sampled_from(sorted(TRANSFORMATIONS)), min_size=1, unique=True),
)
def test_rewrites_that_keep_the_meaning_keep_the_drafts(source, rewrites):
    rewritten = reduce(lambda text, name: TRANSFORMATIONS[name](text), rewrites, source)
    assert list(drafts_of(rewritten)) == list(drafts_of(source))
