"""What `waveport init --check` drafts. One draft is also run, in test_harness.py."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.runner.projects import project
from waveport.checks.formula import evaluate
from waveport.checks.infer.polynomial import Polynomial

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
