"""A run's result for the terminal."""

from rich.console import Console
from rich.text import Text

from waveport.report.build import words as build_words
from waveport.report.build.markdown import build_lines
from waveport.report.formats.terminal import one_line
from waveport.report.markdown import printable
from waveport.report.run import inferred, speed, words
from waveport.report.run.cases import reproductions, rows_of
from waveport.results import Entry, RunResult, Status
from waveport.runner.verdict import Verdict, judge

_STYLES = {Status.PASSED: "green", Status.FAILED: "red", Status.ERROR: "red", Status.SKIPPED: "dim"}
_VERDICT_STYLES = {
    Verdict.PASSED: "bold green",
    Verdict.NO_TESTS: "bold yellow",
    Verdict.UNAFFECTED: "bold",
    Verdict.BUILD_ONLY: "bold",
}


def print_run(result: RunResult, console: Console) -> None:
    style = _VERDICT_STYLES.get(judge(result, result.claimed), "bold red")
    lines = [Text(one_line(words.headline(result, result.claimed)), style)]
    lines += quoted(result.error or "")
    lines += _build_lines(result)
    if result.checks:
        lines.append(Text())
    for entry in result.checks:
        lines += _entry_lines(entry, timed=result.gpu is not None)
    lines += _inferred_lines(result)
    for entry in words.timed_entries(result):
        lines += Text(), Text(f"Benchmarks of {one_line(entry.name)}", "bold")
        lines += quoted("\n".join(_benchmark_lines(entry)))
    if result.checks or result.inferred:
        lines += Text(), Text(one_line(words.provenance(result)), "dim")
        if result.reproduce:
            lines.append(Text(f"To reproduce it: {one_line(result.reproduce)}", "dim"))
    for line in lines:
        console.print(line, soft_wrap=True)


def _build_lines(result: RunResult) -> list[Text]:
    build = result.build
    if build is None or not build_words.is_worth_showing(build, alone=not result.checks):
        return []
    title = f"  {build_words.headline(build)}" if result.checks else ""
    status = f"{build.status:<8}", _STYLES[build.status]
    lines = [Text(), Text.assemble(status, ("the build", "bold"), (one_line(title), "dim"))]
    for said, style in build_lines(build, has_base=result.base is not None):
        lines += quoted(said.rstrip(), style)
    return lines


def _inferred_lines(result: RunResult) -> list[Text]:
    lines = [Text(), Text(inferred.PROVENANCE, "dim")] if result.inferred else []
    for each in inferred.worst_first(result):
        style = (
            "red" if each.blames else {"same": "green", "differs": "yellow"}.get(each.status, "dim")
        )
        place = one_line(f"{each.path}:{each.line}")
        lines.append(
            Text.assemble(
                (f"{each.status:<13}", style),
                (one_line(each.kernel), "bold"),
                (f"  {place}", "dim"),
            )
        )
        lines += quoted(each.reason) if each.status != "same" else []
        for found in each.reproduced:
            lines += quoted(f"{found.path}:{found.line} [{found.rule}] {found.title}")
        lines += quoted(inferred.how_it_ran(each), "dim")
    return lines


def _benchmark_lines(entry: Entry) -> list[str]:
    rows = [list(speed.COLUMNS), *map(speed.cells, entry.benchmarks)]
    widths = {
        column: max(len(row[column]) for row in rows)
        for column in range(len(speed.COLUMNS))
        if any(row[column] for row in rows[1:])
    }
    lines = ["  ".join(row[c].ljust(width) for c, width in widths.items()).rstrip() for row in rows]
    if entry.benchmarks_left_out:
        lines.append(f"and {entry.benchmarks_left_out:,} more")
    return lines + speed.conclusions(entry)


def _entry_lines(entry: Entry, timed: bool) -> list[Text]:
    facts = [
        words.tests_of(entry),
        words.duration(entry.seconds) if timed and entry.seconds else "",
    ]
    lines = [
        Text.assemble(
            (f"{entry.status:<8}", _STYLES[entry.status]),
            (one_line(entry.name), "bold"),
            ("".join(f"  {fact}" for fact in facts if fact), "dim"),
        ),
        *quoted(entry.reason),
    ]
    for found, evidence in reproductions(entry):
        place = f"{found.path}:{found.line} [{found.rule}]"
        lines += quoted(f"{place} reproduced in CPU emulation", "bold red")
        lines += quoted(f"{found.title}\n{evidence}", indent="  ")
    for case in rows_of(entry):
        if case.status is not Status.PASSED:
            lines += quoted(f"{case.label}: {case.status}", _STYLES[case.status])
            said = filter(None, [case.reason, *case.wrong_values])
            lines += quoted("\n".join(said), indent="  ")
    lines += quoted("\n".join(words.remarks(entry)), "dim")
    for failure in entry.failures:
        lines += quoted(failure.name, "red") + quoted(failure.message, indent="  ")
    return lines if entry.failures else lines + quoted(entry.output, "dim", indent="  ")


def quoted(said: str, style: str = "", indent: str = "") -> list[Text]:
    # The bar keeps a line that starts with "::" from being a command in a GitHub Actions log.
    return [Text(f"  │ {indent}{printable(line)}".rstrip(), style) for line in said.splitlines()]
