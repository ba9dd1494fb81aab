"""A run's result as Markdown, for the check run and the job summary. All its text is untrusted."""

from collections.abc import Iterator

from waveport.report.build.markdown import build_blocks
from waveport.report.build.words import is_worth_showing
from waveport.report.markdown import MAX_BODY_BYTES, capped, code, fenced, prose, table, text
from waveport.report.run import inferred, speed, words
from waveport.report.run.cases import reproductions, rows_of
from waveport.report.wording import counted
from waveport.results import Backend, Entry, RunResult, Status
from waveport.runner.verdict import Verdict, judge

SHOWN_FAILURES = 10
SHOWN_CASES = 40
SHOWN_BENCHMARKS = 100
_DETAIL_BYTES = 25_000  # of failures, so that many of them leave room for the benchmarks
_BUILD_BYTES = 20_000
_HOW_TO_PASS = (
    "Only a test on the GPU passes this check. Draft one with `waveport init --check FILE`,"
    ' or set `runner.backend = "emulator"` to have the change only built.'
)

_MARKS = {Status.PASSED: "✅", Status.FAILED: "❌", Status.ERROR: "⚠️", Status.SKIPPED: "➖"}  # noqa: RUF001


def run_title(result: RunResult, wanted: Backend) -> str:
    """Plain text."""
    return " ".join(words.headline(result, wanted).split())


def run_markdown(result: RunResult, wanted: Backend, run_url: str | None = None) -> str:
    blocks = [f"**{text(run_title(result, wanted))}**"]
    if result.error:
        blocks.append(fenced(result.error) if "\n" in result.error else text(result.error))
    if result.checks:
        blocks.append(_overview(result))
    elif wanted != "emulator" and judge(result, wanted) is Verdict.NO_TESTS:
        blocks.append(_HOW_TO_PASS)
    blocks += _build(result)
    blocks += _details_that_fit(result)
    blocks += _inferred(result)
    blocks += _benchmarks(result)
    origin = text(words.provenance(result)) + (f" [Full log]({run_url})" if run_url else "")
    if result.reproduce:
        origin += f"\n\nTo reproduce it:\n{fenced(result.reproduce, 'sh')}"
    # However much is cut, what produced the result is still said.
    room = MAX_BODY_BYTES - len(origin.encode()) - 2
    return capped("\n\n".join(blocks), room) + f"\n\n{origin}"


def _build(result: RunResult) -> Iterator[str]:
    if result.build and is_worth_showing(result.build, alone=not result.checks):
        has_base, titled = result.base is not None, bool(result.checks)
        blocks = build_blocks(result.build, has_base=has_base, titled=titled)
        yield capped("\n\n".join(blocks), _BUILD_BYTES)


def _overview(result: RunResult) -> str:
    rows = [
        [
            code(entry.name),
            f"{_MARKS[entry.status]} {entry.status}",
            words.tests_of(entry),
            words.duration(entry.seconds) if result.gpu and entry.seconds is not None else "",
            text(entry.reason),
        ]
        for entry in result.checks
    ]
    return _table(["Check", "Result", "Tests", "Time", "Reason"], rows)


def _details_that_fit(result: RunResult) -> Iterator[str]:
    room = _DETAIL_BYTES
    for entry in result.checks:
        for block in _details(entry):
            room -= len(block.encode())
            if room < 0:
                yield "The other failures are in the log."
                return
            yield block


def _details(entry: Entry) -> Iterator[str]:
    cases, remarks = rows_of(entry), words.remarks(entry)
    if entry.failures or entry.output or cases or remarks or entry.reproduced:
        yield f"### {code(entry.name)}"
    for found, evidence in reproductions(entry)[:SHOWN_FAILURES]:
        place = code(f"{found.path}:{found.line}")
        yield (
            f"**{prose(found.title)}**\n{place} · {text(found.rule)} ·"
            f" **reproduced in CPU emulation**\n{text(evidence)}"
        ).rstrip()
    if len(cases) > SHOWN_CASES:
        cases.sort(key=lambda case: case.status is Status.PASSED)
    if cases:
        rows = [
            [
                code(case.name),
                text(case.waves),
                f"{_MARKS[case.status]} {case.status}",
                text(case.reason),
            ]
            for case in cases[:SHOWN_CASES]
        ]
        yield _table(["Case", "Wave", "Result", "Reason"], rows)
        if more := len(cases[SHOWN_CASES:]):
            yield f"And {counted(more, 'more row')}."
    for case in [case for case in cases if case.wrong_values][:SHOWN_FAILURES]:
        yield fenced("\n".join([case.label, *case.wrong_values]))
    yield from map(text, remarks)
    shown = entry.failures[:SHOWN_FAILURES]
    for failure in shown:
        yield code(failure.name) + (f"\n{fenced(failure.message)}" if failure.message else "")
    failed = max(len(entry.failures), entry.tests.failed if entry.tests else 0)
    if shown and failed > len(shown):
        yield f"And {counted(failed - len(shown), 'more failure')}."
    if entry.output and shown:
        output = fenced(entry.output)
        yield f"<details><summary>End of the output</summary>\n\n{output}\n\n</details>"
    elif entry.output:
        yield fenced(entry.output)


def _inferred(result: RunResult) -> Iterator[str]:
    if not result.inferred:
        return
    shown = inferred.worst_first(result)[:SHOWN_CASES]
    rows = [
        [
            code(each.kernel),
            code(f"{each.path}:{each.line}"),
            "❌ " * each.blames + each.status,
            text(each.reason[:300]),
        ]
        for each in shown
    ]
    yield f"### Inferred checks\n{inferred.PROVENANCE}"
    yield _table(["Kernel", "Place", "Result", "Reason"], rows)
    if more := len(result.inferred) - len(shown):
        yield f"And {counted(more, 'more kernel')}."
    for each in [each for each in shown if each.status == "differs"][:SHOWN_FAILURES]:
        yield f"{code(each.kernel)} ran as:\n{fenced(inferred.how_it_ran(each), 'cpp')}"


def _benchmarks(result: RunResult) -> Iterator[str]:
    entries = words.timed_entries(result)
    if not entries:
        return
    figures = [(entry, benchmark) for entry in entries for benchmark in entry.benchmarks]
    rows = []
    for entry, benchmark in figures[:SHOWN_BENCHMARKS]:
        name, *cells = speed.cells(benchmark)
        rows.append([code(entry.name) if len(entries) > 1 else "", code(name), *cells])
    yield "### Benchmarks"
    yield _table(["Check", *speed.COLUMNS], rows)
    if more := len(figures) - len(rows) + sum(entry.benchmarks_left_out for entry in entries):
        yield f"And {counted(more, 'more benchmark')}."
    for entry in entries:
        for line in speed.conclusions(entry):
            yield f"{code(entry.name)}: {text(line)}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    """Without the columns that are empty in every row."""
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return table([header[c] for c in used], [[row[c] for c in used] for row in rows])
