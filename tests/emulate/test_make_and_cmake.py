import sys

import pytest

from tests.emulate.projects import WAVE_BUG, copy_of, edit, emulate, outcomes, snapshot_of
from tests.review.checkout import Checkout, write

pytestmark = pytest.mark.compiler

CMAKE = "cmake -B build {} && cmake --build build && ctest --test-dir build"


@pytest.fixture
def ops(tmp_path):
    return copy_of("ops", tmp_path)


def test_a_sound_project_passes_untouched_and_is_not_compiled_twice(ops):
    (ops / "test_sum").write_bytes(b"\x7fELF an old build, with libcudart")
    before = snapshot_of(ops)

    first, second = emulate(ops, "make", "test"), emulate(ops, "make", "test")

    assert (first["status"], first["verdict"]) == (0, "passed"), first
    assert [(run["wave"], run["status"], run["kernels"]) for run in first["runs"]] == [
        (32, "passed", ["multiply", "row_sum"]),
        (64, "passed", ["multiply", "row_sum"]),
    ]
    assert first["unreached"] == [{"name": "row_clear", "path": "src/sum.cu", "line": 11}]
    assert (second["verdict"], [run["compiled"] for run in second["runs"]]) == ("passed", [0, 0])
    assert snapshot_of(ops) == before


def test_a_wave_bug_fails_at_64_alone_and_reproduces_its_finding(ops):
    edit(ops / "src/sum.cu", *WAVE_BUG)

    result = emulate(ops, "make", "test")

    assert (result["status"], result["verdict"]) == (1, "fails-on-amd"), result
    assert [(test["name"], test["kernels"]) for test in result["fails_on_amd"]] == [
        ("./test_sum", ["row_sum"])
    ]
    assert [(each["path"], each["line"], each["case"]) for each in result["reproduced"]] == [
        ("src/sum.cu", 7, "./test_sum")
    ]


def test_only_changed_kernels_are_unreached_against_a_base(ops):
    checkout = Checkout(ops)
    checkout.commit({})
    edit(ops / "src/scale.cu", "*= factor", "= factor * values[index]")

    command = ("sh", "-c", "make test_sum && ./test_sum")
    result = emulate(ops, *command, flags=["--base=HEAD", "--wave=64"])

    assert [run["wave"] for run in result["runs"]] == [64]
    assert [kernel["name"] for kernel in result["unreached"]] == ["multiply"]


@pytest.mark.parametrize(
    ("options", "waves", "verdict"),
    [("", [], "fails-on-amd"), ("-DWITH_HIP=ON", ["--wave=64"], "fails-everywhere")],
)
def test_cmake_takes_the_stand_ins_and_ctest_names_the_tests(ops, options, waves, verdict):
    edit(ops / "src/sum.cu", *WAVE_BUG)
    (ops / "build").mkdir()
    (ops / "build/CMakeCache.txt").write_text(f"CMAKE_HOME_DIRECTORY:INTERNAL={ops}\n")

    result = emulate(ops, "sh", "-c", CMAKE.format(options), flags=waves)

    assert result["verdict"] == verdict, result
    assert outcomes(result["runs"][-1]) == {"sums": "failed", "scales": "passed"}
    assert result["runs"][-1]["tests"][0]["kernels"] == ["row_sum"]


@pytest.mark.parametrize(
    ("script", "verdict", "reason"),
    [
        ("true", "inconclusive", "no kernel ran."),
        ("make test_sum", "inconclusive", "no kernel ran."),
        ("nvcc 2> probe; echo x >> src/sum.cu; make test", "inconclusive", "build: src/sum.cu"),
        ("make test_scale && ./test_scale && false", "fails-everywhere", "status 1"),
    ],
)
def test_what_shows_nothing_is_no_pass(ops, script, verdict, reason):
    result = emulate(ops, "sh", "-c", script, flags=["--wave=64"])

    assert (result["status"], result["verdict"]) == (1, verdict)
    assert reason in result["reason"]


@pytest.mark.parametrize(
    "script", ["./test_sum || true", "./test_sum; echo done", "make -i test > /dev/null"]
)
def test_a_swallowed_exit_status_still_fails(ops, script):
    edit(ops / "src/sum.cu", *WAVE_BUG)

    assert emulate(ops, "sh", "-c", f"make test_sum; {script}")["verdict"] == "fails-on-amd"


ONE_FILE = """
#include <stdio.h>
__global__ void kernel(int* out) { %s }
int main() {
  int* out;
  cudaMallocManaged(&out, 64 * sizeof(int));
  out[0] = out[1] = 0;
  kernel<<<%s>>>(out);
  cudaDeviceSynchronize();
  %s;
}
"""
RACE = "if (blockIdx.x) out[1] = out[0]; else out[0] = 1;"


@pytest.mark.parametrize(
    ("parts", "verdict", "reason"),
    [
        (
            ("*out = warpSize;", "1, 1", 'puts(*out == 32 ? "PASS" : "FAIL")'),
            "fails-on-amd",
            "FAIL",
        ),
        (("*out = warpSize;", "1, 1", "return *out != 64"), "fails-on-nvidia", "At wave 32"),
        (("*out = 1;", "1, 1, 100000", "return *out != 1"), "fails-on-amd", "At wave 64"),
        (("*out = 1;", "1 << 20, 1024", "return 0"), "inconclusive", "exceeds the limit"),
        (
            (RACE, "2, 1", "return out[1] != 1"),
            "fails-everywhere",
            "passes in one order of threads only",
        ),
        (
            (RACE, "2, 1", 'puts(out[1] == 1 ? "ok" : "mismatch")'),
            "fails-everywhere",
            "passes in one order of threads only",
        ),
    ],
)
def test_each_way_to_end_has_its_verdict(tmp_path, parts, verdict, reason):
    (tmp_path / "one").mkdir()
    (tmp_path / "one/k.cu").write_text(ONE_FILE % parts)

    result = emulate(tmp_path / "one", "nvcc", "-run", "k.cu")

    assert (result["verdict"], reason in result["reason"]) == (verdict, True), result


@pytest.mark.parametrize("flags", ["-v", "-Xptxas -v -Xnvlink --version"])
def test_a_talkative_link_still_links(tmp_path, flags):
    write(tmp_path / "one", {"k.cu": ONE_FILE % ("*out = 1;", "1, 1", "return *out != 1")})
    script = f"nvcc -c k.cu && nvcc {flags} k.o && ./a.out"

    assert emulate(tmp_path / "one", "sh", "-c", script, flags=["--wave=64"])["status"] == 0


def test_cuda_only_code_keeps_what_it_guards_by_nvccs_macro(tmp_path):
    """Every translator renames __CUDACC__, so the kernels behind it exist on AMD too."""
    source = ONE_FILE % ("*out = 1;", "1, 1", "return *out != 1")
    write(tmp_path / "one", {"k.cu": f"#ifdef __CUDACC__{source}#endif\n"})

    result = emulate(tmp_path / "one", "nvcc", "-run", "k.cu", flags=["--wave=64"])

    assert result["verdict"] == "passed", result


def test_a_toolkit_in_cpath_gives_way_and_its_other_headers_stay(tmp_path, monkeypatch):
    write(tmp_path / "cuda", {"cuda_runtime.h": "#error the real one\n", "one.h": "int one = 1;\n"})
    monkeypatch.setenv("CPATH", str(tmp_path / "cuda"))
    source = ONE_FILE % ("*out = 1;", "1, 1", "return *out != one")
    write(tmp_path / "one", {"k.cu": f"#include <cuda_runtime.h>\n#include <one.h>\n{source}"})

    result = emulate(tmp_path / "one", "nvcc", "-run", "k.cu", flags=["--wave=32"])

    assert result["verdict"] == "passed", result


def test_a_kernel_compiled_at_its_launch_runs_in_a_library_that_python_loads(tmp_path):
    body = "*out += N;" * 200
    cases = "".join(f"case {n}: add<{n}><<<1, 1>>>(out); break;" for n in range(200))
    source = f"""
        template <int N> __global__ void add(int* out) {{ {body} }}
        extern "C" int run(int n) {{
          int* out;
          cudaMallocManaged(&out, 4);
          *out = 0;
          switch (n) {{ {cases} }}
          return *out;
        }}
        """
    check = "import ctypes; assert ctypes.CDLL('./k.so').run(7) == 1400"
    write(tmp_path / "many", {"k.cu": source, "check.py": check})
    script = f"nvcc -shared k.cu -o k.so && {sys.executable} check.py"

    result = emulate(tmp_path / "many", "sh", "-c", script, flags=["--wave=64"])

    assert result["verdict"] == "passed", result
