"""How far each changed kernel was checked: read, compiled, emulated, run on a GPU."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from waveport.findings import Finding, Severity
from waveport.results import Build, Entry, RunResult, Status
from waveport.review.review import Review

MAX_KERNELS = 15
MAX_NAME_CHARACTERS = 80

# By weight. The "others-" outcomes are of tests that are not known to have launched the kernel.
Outcome = Literal["", "others-passed", "inconclusive", "others-failed", "passed", "failed"]


class _Stored(BaseModel):
    """It is kept in a marker, so a new field needs a default."""

    model_config = ConfigDict(frozen=True, extra="ignore")


class Kernel(_Stored):
    name: str
    file: str  # a digest of its path
    read: bool = True
    findings: int = 0
    notes: int = 0
    compiled: Outcome = ""
    emulated: Outcome = ""
    on_gpu: Outcome = ""


class Kernels(_Stored):
    rows: tuple[Kernel, ...] = ()
    left_out: int = 0
    card: str = ""  # the GPU's name, as the runner gave it
    build_fails: bool = False

    def with_earlier(self, earlier: "Kernels") -> "Kernels":
        """Takes over what runs of the same commit have shown."""
        known = {(row.name, row.file): row for row in earlier.rows}
        rows = tuple(
            _updated(row, compiled=old.compiled, emulated=old.emulated, on_gpu=old.on_gpu)
            if (old := known.get((row.name, row.file)))
            else row
            for row in self.rows
        )
        return self._with(rows, earlier.card, earlier.build_fails)

    def with_result(self, result: RunResult) -> "Kernels":
        """A run that says nothing of a step leaves what another said of it."""
        gpu = None if result.simulated else result.gpu
        emulated = result.checks if result.claimed == "emulator" else ()
        rows = tuple(
            _updated(
                row,
                compiled=_compiled(row, result.build),
                emulated=_weightiest(_inferred(row, result), _ran(row, emulated)),
                on_gpu=_ran(row, result.checks) if gpu else "",
            )
            for row in self.rows
        )
        card = gpu.name[:MAX_NAME_CHARACTERS] if gpu else ""
        return self._with(rows, card, bool(result.build and result.build.errors))

    def _with(self, rows: tuple[Kernel, ...], card: str, build_fails: bool) -> "Kernels":
        fails = self.build_fails or build_fails or any(row.compiled == "failed" for row in rows)
        return self.model_copy(
            update={"rows": rows, "card": card or self.card, "build_fails": fails}
        )


def changed_kernels(review: Review) -> Kernels:
    """As far as the scanner has read them. Those with the most findings come first."""
    unread = {skipped.path for skipped in review.skipped}
    rows: dict[tuple[str, str], Kernel] = {}
    for path, function in review.facts.functions:
        if function.kind != "kernel":
            continue
        lines = range(function.line, function.end_line + 1)
        inside = [new.finding for new in review.findings if _stands_in(new.finding, path, lines)]
        notes = sum(finding.severity is Severity.NOTE for finding in inside)
        name = function.name[:MAX_NAME_CHARACTERS]
        namesake = rows.get((name, path), Kernel(name=name, file=_digest(path)))
        rows[name, path] = namesake.model_copy(
            update={
                "read": path not in unread,
                "findings": namesake.findings + len(inside) - notes,
                "notes": namesake.notes + notes,
            }
        )
    ordered = sorted(rows.values(), key=lambda row: -row.findings)
    return Kernels(
        rows=tuple(ordered[:MAX_KERNELS]),
        left_out=len(ordered[MAX_KERNELS:]),
        build_fails=review.breaks_the_build,
    )


def _stands_in(finding: Finding, path: str, lines: range) -> bool:
    return any(at.path == path and at.line in lines for at in (finding.at, *finding.related))


def _digest(path: str) -> str:
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:8]


def _updated(row: Kernel, **outcomes: Outcome) -> Kernel:
    news = {step: _weightiest(getattr(row, step), each) for step, each in outcomes.items()}
    return row.model_copy(update=news)


def _weightiest(*outcomes: Outcome) -> Outcome:
    """So that no pass of one test hides that another failed on the same commit."""
    return max(outcomes, key=get_args(Outcome).index)


def _compiled(row: Kernel, build: Build | None) -> Outcome:
    if build is None:
        return ""
    statuses = {file.status for file in build.files if _digest(file.path) == row.file}
    if "failed" in statuses or any(_digest(error.path) == row.file for error in build.errors):
        return "failed"
    emitted = (kernel.name for kernel in build.kernels if kernel.after)
    # A header is not built alone: its kernel counts once a source has given code for it.
    return "passed" if "built" in statuses or (not statuses and _names(row, emitted)) else ""


def _inferred(row: Kernel, result: RunResult) -> Outcome:
    own = [e for e in result.inferred if (e.kernel, _digest(e.path)) == (row.name, row.file)]
    if any(each.against == "wave" or each.blames for each in own):
        return "failed"
    return "" if not own else "passed" if all(e.status == "same" for e in own) else "inconclusive"


def _ran(row: Kernel, entries: Iterable[Entry]) -> Outcome:
    ran = [entry for entry in entries if entry.status is not Status.SKIPPED]
    own = {entry.status for entry in ran if _names(row, entry.kernels)}
    if own:
        if Status.FAILED in own:
            return "failed"
        return "passed" if own == {Status.PASSED} else "inconclusive"
    blind = {e.status for e in ran if not e.kernels and e.tests and e.tests.ran}
    if Status.FAILED in blind:
        return "others-failed"
    return "others-passed" if Status.PASSED in blind else ""


def _names(row: Kernel, names: Iterable[str]) -> bool:
    """A name may come with its namespace, its template arguments and its parameters."""
    own = re.compile(rf"(?:^|[ :]){re.escape(row.name)}(?:$|[<(])")
    return any(own.search(name) for name in names)
