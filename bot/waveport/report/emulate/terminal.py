"""An emulated command's result for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from waveport.emulate.outcome import Emulation, Run, Test, Verdict
from waveport.report.formats.terminal import one_line
from waveport.report.run.terminal import quoted
from waveport.report.wording import counted, some
from waveport.results import Status

_SHOWN = 10
_MESSAGE_LINES = 6
_OUTPUT_LINES = 25
_STYLES = {"passed": "green", "failed": "red", "inconclusive": "yellow"}
_CAVEAT = "No GPU took part. This is not a GPU result, and it says nothing of speed."


def print_emulation(emulation: Emulation, console: Console) -> None:
    colour = _STYLES.get(emulation.verdict, "red")
    lines = [Text(headline(emulation), f"bold {colour}"), Text()]
    for run in emulation.runs:
        lines += _run_lines(run)
    lines += _failures(emulation)
    lines += _reproduced(emulation)
    lines += _not_checked(emulation)
    lines += _output(emulation)
    for line in (*lines, Text(), Text(_CAVEAT, "dim")):
        console.print(line, soft_wrap=True)


def headline(emulation: Emulation) -> str:
    waves = " and ".join(f"wave {run.wave}" for run in emulation.runs)
    said = {
        Verdict.PASSED: f"Passes at {waves}",
        Verdict.FAILS_ON_AMD: "Passes at wave 32 and fails at wave 64",
        Verdict.FAILS_ON_NVIDIA: "Fails at wave 32 and passes at wave 64",
        Verdict.FAILS_EVERYWHERE: f"Fails at {waves}",
        Verdict.INCONCLUSIVE: "Nothing is shown either way",
    }[emulation.verdict]
    return f"{emulation.verdict}: {said} in CPU emulation"


def _run_lines(run: Run) -> list[Text]:
    counts = Counter(test.status for test in run.tests)
    tests = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    names = run.kernel_names
    kernels = f"{counted(len(names), 'kernel')} ran" + f": {some(names, _SHOWN)}" * bool(names)
    title = Text.assemble(
        (f"wave {run.wave}  ", "bold"),
        (run.status, _STYLES[run.status]),
        (f"  {tests}" * bool(tests), "dim"),
    )
    lines = [title, *quoted(run.reason), *(quoted(kernels, "dim") if names else ())]
    return lines + _limited([f"warning: {each}" for each in run.warnings], "yellow")


def _failures(emulation: Emulation) -> Iterator[Text]:
    only_wide = emulation.fail_only_at_64
    yield from _tests("Passing at wave 32 and failing at wave 64", only_wide)
    shown = {test.name for test in only_wide}
    for run in emulation.runs:
        failed = [*run.tests_that(Status.FAILED), *run.tests_that(Status.ERROR)]
        others = [test for test in failed if test.name not in shown]
        also = [each.wave for each in emulation.runs if _all_fail(others, each)]
        yield from _tests(f"Failing at wave {' and '.join(map(str, also or [run.wave]))}", others)
        shown |= {test.name for test in others}


def _all_fail(tests: Sequence[Test], run: Run) -> bool:
    failed = [*run.tests_that(Status.FAILED), *run.tests_that(Status.ERROR)]
    return {test.name for test in tests} <= {test.name for test in failed}


def _tests(title: str, tests: Sequence[Test]) -> Iterator[Text]:
    if tests:
        yield from (Text(), Text(title, "bold"))
    for test in tests[:_SHOWN]:
        yield from quoted(test.name, "red")
        if names := sorted({kernel.name for kernel in test.kernels}):
            yield from quoted(f"ran {some(names, _SHOWN)}", "dim", indent="  ")
        message = [line[:300] for line in test.message.splitlines()[:_MESSAGE_LINES]]
        yield from quoted("\n".join(message), indent="  ")
    yield from _limited([test.name for test in tests[_SHOWN:]], "red", limit=40)


def _reproduced(emulation: Emulation) -> Iterator[Text]:
    if emulation.reproduced:
        yield from (Text(), Text("Findings that these tests reproduce", "bold"))
    for found in emulation.reproduced:
        yield from quoted(f"{found.path}:{found.line} [{found.rule}]", "bold red")
        yield from quoted(f"{found.title}\nin {found.case}", indent="  ")


def _not_checked(emulation: Emulation) -> Iterator[Text]:
    skipped: dict[str, dict[str, None]] = {}
    for test in (test for run in emulation.runs for test in run.tests if test.not_emulated):
        skipped.setdefault(test.message, {})[test.name] = None
    if skipped:
        yield from (Text(), Text("Skipped, as they cannot be emulated", "bold"))
        yield from _limited([f"{some(list(names), 3)}: {why}" for why, names in skipped.items()])
    if emulation.unreached and any(run.kernels for run in emulation.runs):
        which = f"Kernels changed since {one_line(emulation.base)}" if emulation.base else "Kernels"
        yield from (Text(), Text(f"{which} that no test reached", "bold"))
        yield from _limited(
            [f"{k.name} ({k.path}:{k.line})" for k in emulation.unreached], limit=20
        )


def _output(emulation: Emulation) -> Iterator[Text]:
    """Where no test explains the result."""
    for run in reversed(emulation.runs):
        explained = any(len(test.message) > 40 for test in run.tests_that(Status.FAILED))
        if run.status != "passed" and run.output and not (explained and run.status == "failed"):
            yield from (Text(), Text(f"End of the output at wave {run.wave}", "bold"))
            yield from quoted("\n".join(run.output.splitlines()[-_OUTPUT_LINES:]), "dim")
            return


def _limited(items: Sequence[str], style: str = "", limit: int = _SHOWN) -> list[Text]:
    more = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return quoted("\n".join([*items[:limit], *more]), style)
