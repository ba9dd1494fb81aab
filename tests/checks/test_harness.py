"""Checks from waveport.toml to their verdict, in emulation."""

import shutil

import numpy as np
import pytest

from tests.corpus import CHECKOUT
from tests.review.checkout import Checkout
from tests.runner.projects import needs_gxx, project
from tests.toolchain import cuda_compiler, hip_compiler
from waveport.checks.backends import Emulated
from waveport.checks.dtypes import DTYPES
from waveport.emulator import NVIDIA
from waveport.process import Finished

__all__ = ["project"]
pytestmark = [needs_gxx, pytest.mark.compiler]

ROW_SUM = {
    "waveport.toml": """
[[check]]
name = "row_sum"
source = "row_sum.cu"
launch = "row_sum<<<rows, BLOCK>>>(x, y, cols)"
reference = "reference.py:row_sum"
cases = [{ rows = 33, cols = 1000 }]
bench = [{ rows = 65536, cols = 4096 }]
bytes = "4 * rows * cols"
rtol = 1e-4
args.x = { dtype = "float32", shape = ["rows", "cols"], fill = "normal" }
args.y = { dtype = "float32", shape = ["rows"], fill = "zeros", out = true }
knobs.BLOCK = { type = "int", default = 256, min = 64, max = 1024, step = 64 }
knobs.BROKEN = { type = "int" }
""",
    "reference.py": "def row_sum(x, **rest):\n    return {'y': x.sum(axis=1)}\n",
    "include/lib/sum.cuh": """\
/* A licence,
   which
   has
   several lines. */
__device__ void add_to(float* total, float v) {
  for (int offset = 16; offset > 0; offset /= 2) v += __shfl_down_sync(__activemask(), v, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, v);
}
""",
    "row_sum.cu": """\
#include "lib/sum.cuh"
#ifndef BLOCK
constexpr int BLOCK = 64;
#endif
__global__ void row_sum(const float* x, float* y, int cols) {
  float v = 0;
  for (int i = threadIdx.x; i < cols; i += BLOCK) v += x[blockIdx.x * cols + i];
  add_to(y + blockIdx.x, v);
}
__global__ void elsewhere(int* y) {
  unsigned votes = __ballot_sync(__activemask(), y[threadIdx.x]);
  y[threadIdx.x] = __popc(votes);
}
int main() { return 1; }
""",
}


def test_only_the_findings_in_the_failing_kernel_are_reproduced(project):
    project.write(ROW_SUM)
    entry = project.run()["row_sum"]
    assert [(case["wave"], case["status"]) for case in entry["cases"]] == [
        (32, "passed"),
        (64, "failed"),
    ]
    assert [(each["path"], each["line"]) for each in entry["reproduced"]] == [
        ("include/lib/sum.cuh", 6)
    ]
    assert (project.status, entry["benchmarks"], entry["seconds"]) == (1, [], None)

    config = ROW_SUM["waveport.toml"]
    project.write({"waveport.toml": config.replace("reference =", "# ")})
    out = project.waveport("run")
    assert "reproduced in CPU emulation" in out
    assert "1 loaded, 1 skipped" in out

    wrong = ROW_SUM["reference.py"].replace("x.sum", "-x.sum")
    project.write({"waveport.toml": config, "reference.py": wrong})
    entry = project.run()["row_sum"]
    assert (entry["status"], entry["reproduced"]) == ("failed", [])


FAULTS = {
    "k.cu": """
__global__ void k(const float* x, float* y, int how) {
  const int i = threadIdx.x;
  if (how != 1 || i != 2) y[i] = x[i];
  if (how == 2) y[i + 1] = x[i];
  if (how == 3) y[i - 1] = x[i];
  if (how == 4) y[i + 6000] = 0;
  if (how == 5) asm volatile("wgmma.fence.sync.aligned;");
}
void start(const float* x, float* y, int how) {
  if (how == 6) exit(0);
  for (volatile int i = 0; how == 7;) i = 1;
  while (how == 8) memset(malloc(1 << 20), 1, 1 << 20);
  if (getenv("DEPLOY_TOKEN")) abort();
  k<<<1, how == 9 ? 2048 : 4>>>(x, y, how);
}
""",
    "reference.py": """
import os
def k(x, how):
    assert "DEPLOY_TOKEN" not in os.environ
    return {"y": {10: x[:3], 11: None}.get(how, x)} if how != 12 else 1 / 0
""",
}


def faults(*hows, more="", y=""):
    return FAULTS | {
        "waveport.toml": f"""
[[check]]
name = "k"
source = "k.cu"
launch = "start(x, y, how)"
reference = "reference.py:k"
cases = [{", ".join(f"{{ how = {how} }}" for how in hows)}]
args.x = {{ dtype = "float32", shape = [4], fill = "uniform" }}
args.y = {{ dtype = "float32", shape = [4], out = true {y} }}
{more}"""
    }


def test_a_fault_ends_only_its_case(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "made up")
    expected = {
        1: ("failed", "1 of 4 values of y is wrong"),
        2: ("failed", "past the end of y: element 4, of 4"),
        3: ("failed", "before the start of y: element -1"),
        5: ("skipped", "PTX"),
        6: ("failed", "exited before"),
        8: ("failed", "memory limit of 0.25 GiB"),
        9: ("failed", "2048"),
        10: ("failed", "shape [4], and the reference's has [3]"),
        11: ("error", "not as real numbers"),
        12: ("error", "The reference failed: ZeroDivisionError: division by zero."),
        4: ("failed", "invalid address"),
        0: ("passed", ""),
    }
    project.write(faults(*expected, more="memory_gib = 0.25"))
    cases = project.run()["k"]["cases"]
    for case, (status, words) in zip(cases[::2], expected.values(), strict=True):
        assert (case["status"], words in case["reason"]) == (status, True), case

    project.write(faults(7, more="timeout = 0.3"))
    entry = project.run()["k"]
    assert "time limit of 0.3 s" in entry["reason"]
    assert [case["status"] for case in entry["cases"]] == ["failed", "skipped"]

    project.write(faults(0, y=', compare = "dump"'))
    assert project.run()["k"]["status"] == "skipped"
    assert np.load(project.root / "waveport-dumps/k-how=0-wave64-y.npy").shape == (4,)

    project.write(faults(0, 5))
    project.waveport("review", "--fail-on=high", "waveport.toml")
    assert (project.status, "every check was skipped" in project.out) == (0, True)

    project.write(faults(0))
    project.run("--prefix", """sh -c 'echo "$1" >> started; exec "$@"' sh""")
    assert len((project.root / "started").read_text().splitlines()) == 3  # two widths, a reference


def test_a_pass_that_shows_little_says_so(project):
    files = faults(0, y=', fill = "zeros"', more='knobs.N = { type = "int", default = 1 }')
    config = files["waveport.toml"].replace('"uniform"', '"integers", high = 1')
    source = files["k.cu"] + "constexpr int N = 2;"
    project.write({"k.cu": source, "waveport.toml": config.replace("reference =", "#")})
    entry = project.run()["k"]
    starts = [
        "The source has its own",
        "It has no reference",
        "Every value of x",
        "No case changed y",
    ]
    assert entry["status"] == "passed"
    assert all(
        said.startswith(start) for said, start in zip(entry["warnings"], starts, strict=True)
    )


def test_a_build_error_is_the_reason(project):
    project.write(faults(0) | {"k.cu": '#include "absent.h"'})
    entry = project.run()["k"]
    assert (entry["status"], "absent.h was not found" in entry["reason"]) == ("error", True)
    assert entry["output"].startswith("k.cu:1:")


def test_a_header_that_the_build_would_generate_is_there(project):
    cmake = "project(k VERSION 3.1)\nconfigure_file(made.h.in made.h)\nadd_library(k k.cu)\n"
    made = "static_assert(@PROJECT_VERSION_MAJOR@ == 3);\n"
    files = faults(0) | {"CMakeLists.txt": cmake, "made.h.in": made}
    project.write(files | {"k.cu": '#include "made.h"\n' + files["k.cu"]})

    assert project.run()["k"]["status"] == "passed"


def test_every_dtype_reaches_the_kernel_however_it_is_spelled(project):
    spelled = {name: next(iter(dtype.spellings)) for name, dtype in DTYPES.items()} | {
        "int64": "long",
        "uint64": "unsigned long long int",
        "float8_e4m3fn": "__nv_fp8_e4m3",
        "float8_e4m3fnuz": "__hip_fp8_e4m3_fnuz",
    }
    numbers = [name for name in DTYPES if spelled[name] != "uint8_t" or name == "uint8"]
    parameters = ", ".join(f"const {spelled[name]}* a_{name}" for name in DTYPES)
    total = " + ".join(f"(float)a_{name}[threadIdx.x]" for name in numbers)
    headers = ("cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "hip/hip_fp8.h")
    arguments = "".join(
        f'args.a_{name} = {{ dtype = "{name}", shape = ["n"], fill = "integers", high = 2 }}\n'
        for name in DTYPES
    )
    project.write(
        {
            "k.cu": "".join(f"#include <{header}>\n" for header in headers)
            + f"template <int N, int ONE> __global__ void k({parameters}, float* y) {{"
            + f" y[threadIdx.x] = N * ONE + {total}; }}",
            "r.py": f"def k(n, **a):\n  return {{'y': n + sum(a['a_' + d].astype('f') for d in {numbers})}}",  # noqa: E501
            "waveport.toml": f"""[[check]]
name = "k"
source = "k.cu"
launch = "k<n, ONE><<<1, n>>>({", ".join(f"a_{name}" for name in DTYPES)}, y)"
reference = "r.py:k"
cases = [{{ n = 40 }}]
rtol = 0
knobs.ONE = {{ type = "int", default = 1, values = [1] }}
args.y = {{ dtype = "float32", shape = ["n"], out = true }}
{arguments}""",
        }
    )
    entry = project.run()["k"]
    assert entry["status"] == "passed", entry


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        ({"README.md": "x", "other.cu": "x", "other.py": "x"}, False),
        ({"include/lib/sum.cuh": ""}, True),
        ({"other/lib/sum.cuh": ""}, True),
        ({"tables.py": "changed = 1"}, True),
        ({"waveport.toml": ROW_SUM["waveport.toml"].replace("1e-4", "1e-5")}, True),
        ({"waveport.toml": "rocm = '6.4'\n" + ROW_SUM["waveport.toml"]}, False),
    ],
)
def test_with_a_base_only_affected_checks_run(project, change, affected):
    Checkout(project.root).commit(ROW_SUM | {"reference.py": "import tables", "tables.py": ""})
    project.write(change)
    assert project.run("--base=main", "--backend=hip")["row_sum"]["unaffected"] != affected


def test_the_example_is_found_reproduced_and_fixed(project):
    shutil.copytree(CHECKOUT / "deploy/example", project.root, dirs_exist_ok=True)
    out = project.waveport("review", "--fail-on=high")
    assert "critical[shuffle-no-width]" in out
    assert "quantize.cu:18 [shuffle-no-width] reproduced in CPU emulation" in out
    assert project.status == 1

    project.waveport("scan", "--fix")
    out = project.waveport("review", "--fail-on=high")
    assert (project.status, "1 check passed in CPU emulation" in out) == (0, True)


@pytest.mark.parametrize(
    ("backend", "target", "vendor"), [("hip", "gfx942", "AMD"), ("cuda", "sm_80", "NVIDIA")]
)
def test_a_gpu_back_end_builds_and_names_the_absent_device(
    request, monkeypatch, backend, target, vendor
):
    compiler = hip_compiler() if backend == "hip" else cuda_compiler()
    project = request.getfixturevalue("project")  # it hides the machine's ROCm
    monkeypatch.setenv("HIPCXX" if backend == "hip" else "CUDACXX", str(compiler.program))
    monkeypatch.setenv("WAVEPORT_CACHE_DIR", str(project.machine / "cache"))
    if backend == "hip":
        monkeypatch.setenv("ROCM_PATH", str(compiler.rocm))
    project.write(ROW_SUM)

    entry = project.run("--backend", backend)["row_sum"]
    assert entry["reason"].endswith(f"no GPU. It builds for {target}."), entry["output"]
    assert (entry["status"], project.status) == ("error", 1)
    assert project.result["error"].startswith(f"No {vendor} GPU was found")

    # With no look for a device first, the program itself starts and asks the vendor's runtime.
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    entry = project.run("--backend", backend, "--simulated", "--prefix=env")["row_sum"]
    assert (entry["status"], entry["reason"][:24]) == ("error", "The runtime finds no GPU"), entry


def test_a_drafted_check_runs_and_keeps_what_was_there(project):
    kernel = (CHECKOUT / "deploy/example/quantize.cu").read_text()
    header = (CHECKOUT / "deploy/example/gpu.h").read_text()
    project.write({"src/q.cu": kernel, "include/gpu.h": header, "waveport.toml": "# mine"})

    for _ in range(2):
        project.waveport("init", "--check", "src/q.cu")

    config = (project.root / "waveport.toml").read_text()
    assert (config.startswith("# mine\n"), config.count("[[check]]")) == (True, 1)
    assert "quantize<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(x, q, scales, n)" in config
    assert "# GUESS: the shape" in config
    assert project.run()["quantize"]["reproduced"][0]["line"] == 18
    project.waveport("init", "--check", "include/gpu.h")
    assert (project.status, "no __global__ function" in project.err) == (2, True)


def test_the_emulators_notes_on_progress_are_not_shown_as_the_kernels_output(tmp_path):
    said = "mine\n\nwaveport-emulator: working\n\nwaveport-emulator: stalled\n"

    assert Emulated(NVIDIA, tmp_path).inspect(Finished(-9, True, 3, said)).output == "mine\n"
