"""Edits that belong together, and the choice among those that overlap."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from waveport.cpp.text import Span
from waveport.findings import Assumption, Edit, Effect, Finding, Severity, worst_first
from waveport.port.stand_ins import STAND_INS


class Alias(NamedTuple):
    """A macro of the compatibility header. With no name, the header only needs the support."""

    name: str
    body: str


@dataclass(frozen=True)
class Rewrite:
    what: str
    edits: tuple[Edit, ...]  # of one file; all or nothing
    needs: str = ""  # the support function that the new text calls
    alias: Alias | None = None  # does the same, and needs no edit
    suits_nvidia: bool = False  # the new text builds there, and means what the old one did

    @property
    def path(self) -> str:
        return self.edits[0].path


def supported(what: str, use: Span, piece: str) -> Rewrite:
    """For a use that stays as it is, once this piece of support is there."""
    return Rewrite(what, (use.replaced_by(use.code),), piece, Alias("", piece), suits_nvidia=True)


def needs_header(finding: Finding) -> bool:
    """Whether it is a mask or an intrinsic that only the compatibility header can mend."""
    if finding.fix or finding.severity is Severity.NOTE:
        return False
    name = re.match(r"\w*", finding.at.text[finding.at.column - 1 :])
    has_stand_in = (
        finding.effect is Effect.BUILD_ERROR and name is not None and name[0] in STAND_INS
    )
    return has_stand_in or finding.assumes is Assumption.MASK_OF_32_BITS


def fixes(findings: Iterable[Finding]) -> list[Rewrite]:
    """The safe fixes, the worst finding's first."""
    fixable = sorted(
        (f for f in findings if f.fix and f.severity is not Severity.NOTE), key=worst_first
    )
    return [Rewrite(f"the fix for `{f.rule}`", f.fix, suits_nvidia=True) for f in fixable]


def compatible(rewrites: Iterable[Rewrite]) -> dict[str, list[Rewrite]]:
    """By path, each rewrite that overlaps no earlier one. Two may share an edit."""
    chosen: dict[str, list[Rewrite]] = {}
    taken: dict[str, list[Edit]] = {}
    for rewrite in rewrites:
        edits = taken.setdefault(rewrite.path, [])
        if not any(_clashes(edit, edits) for edit in rewrite.edits):
            chosen.setdefault(rewrite.path, []).append(rewrite)
            for edit in rewrite.edits:
                index = _place(edit, edits)
                if edits[index : index + 1] != [edit]:
                    edits.insert(index, edit)
    return chosen


def edits_of(rewrites: Iterable[Rewrite]) -> list[Edit]:
    return sorted({edit for rewrite in rewrites for edit in rewrite.edits})


def moved_line(content: bytes, line: int, edits: Iterable[Edit]) -> int:
    """Where a line of `content` stands after the edits."""
    start = sum(len(text) + 1 for text in content.split(b"\n", line)[: line - 1])
    above = (edit for edit in edits if edit.end <= start)
    return line + sum(e.text.count("\n") - content.count(b"\n", e.start, e.end) for e in above)


def _place(edit: Edit, ordered: list[Edit]) -> int:
    return bisect_left(ordered, (edit.start, edit.end), key=lambda e: (e.start, e.end))


def _clashes(edit: Edit, ordered: list[Edit]) -> bool:
    index = _place(edit, ordered)
    return any(
        other != edit
        and (
            (other.start < edit.end and edit.start < other.end)
            or (other.start, other.end) == (edit.start, edit.end)
        )
        for other in ordered[max(index - 1, 0) : index + 1]
    )
