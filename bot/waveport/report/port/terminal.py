"""A port for a terminal. Each place starts with `path:line:`, as a compiler's error does."""

from collections.abc import Iterator
from itertools import starmap

from waveport.port.result import Leftover, PortRun
from waveport.report.markdown import printable
from waveport.report.port.words import changes_in, file_name, grouped, line_numbers
from waveport.report.wording import counted
from waveport.verify.evidence import Outcome

_MOST_NOTES = 10
_OUTCOMES = {Outcome.PASSED: "passed", Outcome.FAILED: "FAILED", Outcome.NOT_RUN: "not checked"}


def port_lines(run: PortRun) -> Iterator[str]:
    return map(printable, _lines(run))


def _lines(run: PortRun) -> Iterator[str]:
    port = run.port
    for file in port.files:
        if file.changes or file.path != file.source:
            yield f"{file_name(file, str)}: {changes_in(file)}"
    for attempt in run.attempts:
        if attempt.kept:
            yield f"Kept an edit by {attempt.model} to {', '.join(attempt.paths)}. {attempt.detail}"
        else:
            yield f"Kept nothing of an answer by {attempt.model}: {attempt.detail}."
    if notes := grouped(port.notes):
        yield "\nWorth knowing:"
        yield from starmap(_place, notes[:_MOST_NOTES])
    if more := len(notes[_MOST_NOTES:]):
        yield f"--format json lists {more:,} more."
    if port.leftovers:
        yield "\nStill needs a person:"
        yield from starmap(_place, grouped(port.leftovers))
    if build := run.build:
        where = f", in {build.folder}" * (build.folder != ".")
        needs = f", with {build.lacks}" * bool(build.lacks)
        yield f"\nTo build for AMD{where}{needs}:\n    {build.line}"


def _place(left: Leftover, lines: list[int]) -> str:
    also = f" Also at {line_numbers(lines[1:])}." if lines[1:] else ""
    heading = f"{left.path}:{left.line}: {left.severity}: {left.title} [{left.rule}]"
    return f"{heading}\n    {left.hint}{also}"


def port_totals(run: PortRun) -> str:
    port, verified = run.port, run.verified
    steps = {
        "AMD build": verified.amd_build,
        "NVIDIA build": verified.nvidia_build,
        "Emulation": verified.emulation,
    }
    lines = [f"{name}: {_OUTCOMES[step.outcome]}. {step.detail}" for name, step in steps.items()]
    changed = counted(len(port.changed), "file")
    if verified.nvidia_build.outcome is Outcome.FAILED:
        lines.append("Nothing was written, as the port would break NVIDIA's build.")
    elif port.leftovers:
        lines.append(
            f"{changed} changed, {counted(len(port.leftovers), 'place')} left for a person."
        )
    elif verified.amd_build.outcome is Outcome.PASSED:
        lines.append(f"{changed} changed, nothing left for a person.")
    else:
        lines.append(f"{changed} changed. No place is listed, but only a whole build can tell.")
    return printable("\n".join(lines))
