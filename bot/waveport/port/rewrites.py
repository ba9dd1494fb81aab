"""Edits that belong together, and the choice among those that overlap."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from waveport.findings import Edit, Finding, Severity, worst_first


@dataclass(frozen=True)
class Rewrite:
    what: str
    edits: tuple[Edit, ...]  # of one file; all or nothing
    needs: str = ""  # the support function that the new text calls

    @property
    def path(self) -> str:
        return self.edits[0].path


def is_fixable(finding: Finding) -> bool:
    return bool(finding.fix) and finding.severity is not Severity.NOTE


def fixes(findings: Iterable[Finding]) -> list[Rewrite]:
    """The safe fixes, the worst finding's first."""
    fixable = sorted(filter(is_fixable, findings), key=worst_first)
    return [Rewrite(f"the fix for `{finding.rule}`", finding.fix) for finding in fixable]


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
