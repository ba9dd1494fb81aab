"""A run's result for the terminal."""

from rich.console import Console
from rich.text import Text

from waveport.report import run_words as words
from waveport.report.markdown import printable
from waveport.runner.result import Entry, RunResult, Status
from waveport.runner.verdict import Verdict, judge

_STYLES = {Status.PASSED: "green", Status.FAILED: "red", Status.ERROR: "red", Status.SKIPPED: "dim"}
_VERDICT_STYLES = {Verdict.PASSED: "bold green", Verdict.NO_TESTS: "bold yellow"}


def print_run(result: RunResult, console: Console) -> None:
    timed = result.gpu is not None
    lines = [line for entry in result.checks for line in _entry_lines(entry, timed)]
    for entry in words.timed_entries(result):
        lines += Text(), Text(f"Benchmarks of {printable(entry.name)}", "bold")
        width = max(len(benchmark.name) for benchmark in entry.benchmarks)
        for benchmark in entry.benchmarks:
            figures = f"{words.duration(benchmark.seconds):>9}  {words.throughput(benchmark)}"
            lines += _quoted(f"{benchmark.name:<{width}}  {figures}")
        if entry.benchmarks_left_out:
            lines += _quoted(f"and {entry.benchmarks_left_out:,} more")
    if lines:
        lines.append(Text())
    style = _VERDICT_STYLES.get(judge(result, result.backend), "bold red")
    lines.append(Text(printable(words.headline(result, result.backend)), style))
    if result.error:
        lines += _quoted(result.error)
    elif result.checks:
        lines.append(Text(printable(words.provenance(result)), "dim"))
    for line in lines:
        console.print(line, soft_wrap=True)


def _entry_lines(entry: Entry, timed: bool) -> list[Text]:
    facts = [
        words.tests_of(entry),
        words.duration(entry.seconds) if timed and entry.seconds else "",
    ]
    lines = [
        Text.assemble(
            (f"{entry.status:<8}", _STYLES[entry.status]),
            (printable(entry.name), "bold"),
            ("".join(f"  {fact}" for fact in facts if fact), "dim"),
        ),
        *_quoted(entry.reason),
    ]
    for failure in entry.failures:
        lines += _quoted(failure.name, "red") + _quoted(failure.message, indent="  ")
    return lines if entry.failures else lines + _quoted(entry.output, "dim", indent="  ")


def _quoted(said: str, style: str = "", indent: str = "") -> list[Text]:
    # The bar keeps a line that starts with "::" from being a command in a GitHub Actions log.
    return [Text(f"  │ {indent}{printable(line)}".rstrip(), style) for line in said.splitlines()]
