from io import StringIO

import pytest
from inline_snapshot import snapshot
from rich.console import Console

from tests.runner.results import PASSED, on_mi300x
from waveport.report.run.markdown import run_markdown, run_title
from waveport.report.run.terminal import print_run
from waveport.report.run.words import duration
from waveport.results import (
    Benchmark,
    CaseResult,
    Entry,
    Failure,
    Mismatch,
    RunResult,
    Tally,
    WrongElement,
)

FAILED = Entry(
    name="softmax",
    status="failed",
    reason="1 of 12 tests failed.",
    seconds=83.2,
    tests=Tally(passed=11, failed=1),
    failures=[Failure(name="Softmax.Wide", message="row 3: got 0.5, expected 1")],
    output="[  FAILED  ] Softmax.Wide",
)
TIMED = Entry(
    name="bench",
    status="passed",
    seconds=4.21,
    benchmarks=[Benchmark(name="copy/1M", seconds=250e-6, samples=5, bytes_per_second=4.1e12)],
)


def terminal(result):
    console = Console(file=StringIO())
    print_run(result, console)
    return console.file.getvalue()


def test_the_check_run():
    assert run_markdown(on_mi300x(FAILED, TIMED), "hip", "https://example.com/run") == snapshot("""\
**1 of 2 checks failed on MI300X**

| Check | Result | Tests | Time | Reason |
| --- | --- | --- | --- | --- |
| `softmax` | ❌ failed | 11 passed, 1 failed | 1 min 23 s | 1 of 12 tests failed. |
| `bench` | ✅ passed |  | 4.21 s |  |

### `softmax`

`Softmax.Wide`
```
row 3: got 0.5, expected 1
```

<details><summary>End of the output</summary>

```
[  FAILED  ] Softmax.Wide
```

</details>

### Benchmarks

| Benchmark | Median | Throughput | Samples |
| --- | --- | --- | --- |
| `copy/1M` | 250 µs | 4.1 TB/s | 5 |

Device: MI300X (gfx942, ROCm 7.0.2, found by amd-smi). [Full log](https://example.com/run)\
""")


def test_the_terminal():
    assert terminal(on_mi300x(FAILED, TIMED)) == snapshot("""\
1 of 2 checks failed on MI300X

failed  softmax  11 passed, 1 failed  1 min 23 s
  │ 1 of 12 tests failed.
  │ Softmax.Wide
  │   row 3: got 0.5, expected 1
passed  bench  4.21 s

Benchmarks of bench
  │ Benchmark  Median  Throughput  Samples
  │ copy/1M    250 µs  4.1 TB/s    5

Device: MI300X (gfx942, ROCm 7.0.2, found by amd-smi).
""")


@pytest.mark.parametrize(
    ("result", "title"),
    [
        (on_mi300x(PASSED, TIMED), "2 checks passed on MI300X"),
        (
            on_mi300x(PASSED, Entry(name="k", status="skipped")),
            "1 check passed on MI300X; 1 skipped",
        ),
        (on_mi300x(Entry(name="k", status="error")), "1 of 1 check gave no result on MI300X"),
        (on_mi300x(TIMED), "No test ran: only benchmarks did"),
        (on_mi300x(), "No test ran: no command or check is declared"),
        (on_mi300x(PASSED, device=None), "No AMD GPU ran this"),
        (on_mi300x(device=None, error="waveport.toml: bad"), "The run gave no result"),
    ],
)
def test_the_title_gives_the_verdict(result, title):
    assert run_title(result, "hip") == title


def test_emulation_shows_no_device_and_no_time_whatever_it_claims():
    claimed = on_mi300x(PASSED, TIMED, backend="emulator")
    for shown in (run_markdown(claimed, "emulator"), terminal(claimed)):
        assert "2 checks passed (not a GPU result)" in shown
        assert not any(word in shown for word in ("MI300X", "gfx942", "µs", "4.21", "TB/s"))


def test_a_broken_configuration_does_not_blame_the_machine():
    markdown = run_markdown(on_mi300x(device=None, error="waveport.toml: bad"), "hip")
    assert markdown.endswith("waveport.toml: bad\n\nNo GPU result was recorded.")


def test_many_failures_leave_room_for_the_benchmarks():
    failures = [Failure(name="t", message="é" * 2000)] * 50
    flood = [Entry(name=str(n), status="failed", failures=failures) for n in range(50)]
    markdown = run_markdown(on_mi300x(*flood, TIMED), "hip")
    assert len(markdown.encode()) <= 60_000
    assert "The other failures are in the log." in markdown
    assert "250 µs" in markdown


def test_a_kernel_check_says_each_thing_once():
    example = WrongElement(index=[1, 2], got="nan", expected="0.5")
    mismatch = Mismatch(output="y", count=1, total=9, examples=[example])
    wrong = {"status": "failed", "reason": "1 of 9 is wrong.", "mismatches": [mismatch]}
    cases = [CaseResult(name="n=9", wave=wave, **wrong) for wave in (32, 64)]
    entry = Entry(name="k", status="failed", reason=wrong["reason"], cases=cases)
    result = RunResult(backend="emulator", checks=[entry])
    for shown in (terminal(result), run_markdown(result, "emulator")):
        for said in ("1 of 9 is wrong.", "n=9 at wave 32 and 64", "y[1, 2]: got nan, expected 0.5"):
            assert shown.count(said) == 1


def test_a_kernel_that_never_ran_is_not_said_to_have_been_emulated():
    case = CaseResult(name="n=9", wave=32, status="error", reason="It does not build.")
    result = RunResult(backend="emulator", checks=[Entry(name="k", status="error", cases=[case])])
    assert "emulation" not in run_markdown(result, "emulator")


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(0, "0 ns"), (12.34e-9, "12.3 ns"), (999.7e-6, "1 ms"), (1.5, "1.5 s"), (119.6, "2 min 0 s")],
)
def test_durations(seconds, shown):
    assert duration(seconds) == shown
