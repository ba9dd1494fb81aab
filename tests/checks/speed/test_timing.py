"""The real driver and command line, on a stand-in runtime whose clock the kernel sets."""

import sys
import threading

import pytest

from tests.review.checkout import Checkout
from tests.runner.projects import needs_gxx, project
from waveport.checks.speed.lock import gpu_lock

__all__ = ["project"]
pytestmark = [needs_gxx, pytest.mark.compiler]

FILES = {
    "cost.h": "#define COST 1.0\n",
    "k.hip": """
#include "cost.h"
void add(const float* x, float* y, int n) {
  if (y[0] != 1) abort();  // an output was not restored
  for (int i = 0; i < n; ++i) y[i] += x[i] + (BLOCK == 64);
  spend(COST * BLOCK / 256);
}
""",
    "reference.py": "def add(x, y):\n    return {'y': x + y}\n",
    "waveport.toml": """
[[check]]
name = "add"
source = "k.hip"
launch = { sum = "add(x, y, n)", rest = "spend(n / 100.0)" }
reference = "reference.py:add"
cases = [{ n = 100 }]
bench = [{ n = 100 }, { n = 700 }]
bytes = "5.3e7 * n"
flops = "1.634e8 * n"
rounds = 8
args.x = { dtype = "float32", shape = ["n"], fill = "normal" }
args.y = { dtype = "float32", shape = ["n"], fill = "ones", out = true }
knobs.BLOCK = { type = "int", default = 256, values = [64, 128, 256] }
""",
}


@pytest.fixture(autouse=True)
def gpu(project):
    project.attach_stand_in_gpu()
    project.write(FILES)


def test_the_figures_are_of_warm_kernels_on_a_cold_cache(project):
    total, first, second, *_ = project.run("--summary=../summary.md")["add"]["benchmarks"]

    times = [total[key] for key in ("best_seconds", "seconds", "slowest_seconds")]
    assert times == pytest.approx([1.96e-3, 2e-3, 2.04e-3])
    assert (first["part"], second["part"]) == ("sum", "rest")
    assert (first["seconds"], first["bytes_per_second"]) == (pytest.approx(1e-3), None)
    assert total["samples"] >= 5
    summary = (project.root.parent / "summary.md").read_text()
    parts = (
        "1 check passed on AMD Instinct MI300X",
        "8.17 TFLOPS (5% of peak), 2.65 TB/s (50% of peak)",
        "Geometric mean of 2 benchmarks: 4 ms",
        "gfx942",
        "waveport run --backend hip",
    )
    positions = [summary.index(part) for part in parts]
    assert positions == sorted(positions)


def test_flags_select_and_a_wrong_kernel_is_not_timed(project):
    (figure,) = project.run("--case", "n=700", "--timing", "rest")["add"]["benchmarks"]
    assert (figure["name"], figure["seconds"]) == ("n=700", pytest.approx(7e-3))
    for flag, status, exit_status in (
        ("--no-bench", "passed", 0),
        ("--no-reference", "skipped", 0),
        ("--set=BLOCK=64", "failed", 1),
    ):
        entry = project.run("--backend=hip", flag)["add"]
        assert (entry["status"], entry["benchmarks"], project.status) == (status, [], exit_status)
    assert project.builds == 2


def test_a_changed_header_is_rebuilt_and_compared_with_the_base(project):
    Checkout(project.root).commit(FILES)
    project.run("--no-bench")
    assert project.run("--base=main")["add"]["unaffected"]
    assert project.status == 0

    project.write({"cost.h": "#define COST 1.2\n"})
    figures = project.run("--base=main", "--case=n=100")["add"]["benchmarks"]

    assert [each["against_base"]["change"] for each in figures] == ["slower", "slower", "none"]
    assert figures[0]["against_base"]["ratio"] == pytest.approx(1.1)


def test_tuning_passes_over_a_faster_setting_that_is_wrong(project):
    out = project.waveport("run", "--tune", "--case=n=100")
    assert "Tried 3 of 3 settings, of which 1 did not pass" in out
    assert "is BLOCK=128, at 1.5 ms. Against BLOCK=256, faster: -25.0%" in out


def test_work_on_another_stream_is_counted(project):
    project.write({"k.hip": FILES["k.hip"].replace("spend(", "on_other_stream = (")})
    assert project.run("--case=n=100")["add"]["benchmarks"][0]["seconds"] == pytest.approx(2e-3)


def test_a_simulator_needs_no_device_and_gives_no_time(project):
    entry = project.run("--prefix", "env SIMULATED=1", "--simulated")["add"]
    assert (entry["status"], entry["benchmarks"], project.status) == ("passed", [], 0)
    assert (project.result["device"], project.result["simulated"]) == (None, "gfx942")


def test_a_commands_benchmarks_are_compared_in_turns(project):
    report = '{{"benchmarks": [{{"name": "copy", "real_time": {}}}]}}'.format
    config = '[[command]]\nname = "b"\nrun = ["cp", "in.json", "o"]\nbenchmark_json = "o"\n'
    Checkout(project.root).commit({"waveport.toml": config, "in.json": report(100)})
    project.write({"in.json": report(110)})
    (figure,) = project.run("--base=main")["b"]["benchmarks"]
    assert (figure["against_base"]["change"], figure["samples"]) == ("slower", 8)


def test_a_second_run_waits_for_the_gpu():
    events, waiting = [], threading.Event()

    def second():
        with gpu_lock(waiting.set):
            events.append("second")

    thread = threading.Thread(target=second)
    with gpu_lock(sys.exit):
        thread.start()
        assert waiting.wait(30)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


def test_a_check_gets_the_macros_that_the_runtime_and_the_project_expect(project):
    config = FILES["waveport.toml"].replace("spend(n / 100.0)", "unchecked_sync_builtin()")
    project.write({"waveport.toml": config + "defines.NDEBUG = 1\n"})
    wide = 'static_assert(WAVE_SIZE == 64, "");\n#define COST 1.0\n'
    project.write({"Makefile": "FLAGS = -DWAVE_SIZE=$(WIDTH)", "cost.h": wide})

    assert project.run("--no-bench")["add"]["status"] == "passed"
