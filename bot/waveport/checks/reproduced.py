"""Ties a run that is wrong only on AMD to the scanner's findings in the code that it ran."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from waveport.cpp.outline import Outline
from waveport.emulator.log import Event, EventKind, lines_of
from waveport.findings import Finding, Location, Severity, group_by_cause
from waveport.project.project import Project
from waveport.results import MAX_FAILURES, Reproduced
from waveport.scan import scan

_Lines = dict[str, set[int]]  # by path in the project


@dataclass(frozen=True)
class Coverage:
    """Which of the project's lines ran, and which hold code that did not."""

    project: Project
    run: _Lines
    not_run: _Lines

    @classmethod
    def logged(cls, events: Sequence[Event], project: Project, top: Path) -> "Coverage":
        """`top` is where the project's tree lay for the run."""

        def in_project(kind: EventKind) -> _Lines:
            lines: _Lines = {}
            paths: dict[Path, str] = {}
            for file, line in lines_of(events, kind):
                if file not in paths:
                    paths[file] = os.path.relpath(file.parent.resolve() / file.name, top.resolve())
                if not paths[file].startswith("../"):
                    lines.setdefault(paths[file], set()).add(line)
            return lines

        return cls(project, in_project(EventKind.LINES_RUN), in_project(EventKind.LINES_NOT_RUN))

    def reaches(self, finding: Finding) -> bool:
        """A macro or a constant is reached where it is used."""
        ran = self._ran(finding.at)
        return any(map(self._ran, finding.related)) if ran is None else ran

    def _ran(self, place: Location) -> bool | None:
        """None outside any function. A line with no code of its own goes with its function."""
        run = self.run.get(place.path, set())
        lines = range(place.line, place.end_line + 1)
        if not run.isdisjoint(lines):
            return True
        if not self.not_run.get(place.path, set()).isdisjoint(lines):
            return False
        outline = self.project.outline(place.path)
        for function in outline.functions if isinstance(outline, Outline) else ():
            if function.line <= place.line <= function.end_line:
                return not run.isdisjoint(range(function.line, function.end_line + 1))
        return None


def reproduced_findings(coverage: Coverage, paths: Iterable[str]) -> list[Finding]:
    """Those in `paths` that emulation can show, and whose code ran."""
    shown = (
        finding
        for finding in scan(coverage.project, sorted(paths)).findings
        if finding.emulation_shows and finding.severity is not Severity.NOTE
    )
    return group_by_cause(filter(coverage.reaches, shown))[:MAX_FAILURES]


def as_reproduced(finding: Finding, top: Path, case: str, evidence: str) -> Reproduced:
    return Reproduced(
        rule=finding.rule,
        path=Path(os.path.relpath(top / finding.at.path)).as_posix(),
        line=finding.at.line,
        title=finding.title,
        case=case,
        evidence=evidence,
    )
