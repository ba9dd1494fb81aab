"""Untouched headers that only NVIDIA built, until the change included them for AMD too."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from waveport.findings import Finding, Location, Severity
from waveport.review.sides import ReviewSides
from waveport.scan import scan

MAX_HEADERS = 200


def exposed_findings(
    sides: ReviewSides, changed: Collection[str], scanned: Collection[str]
) -> list[Finding]:
    """Each has the include as its first cause. Files in `scanned` are judged already."""
    head = sides.head
    head.load(changed)
    reached_from: dict[str, Location] = {}
    for path in changed:
        for header, include in _touched_includes(sides, path):
            for each in sorted(head.reached_by([header]).difference(scanned)):
                reached_from.setdefault(each, include)
    candidates = head.project.gpu_files(reached_from)[:MAX_HEADERS]
    headers = [path for path in candidates if sides.base.project.nvidia_only(path)]
    return [
        replace(finding, causes=(reached_from[finding.at.path], *finding.causes))
        for finding in scan(head.project, headers).findings
        if finding.severity is not Severity.NOTE
    ]


def _touched_includes(sides: ReviewSides, path: str) -> Iterator[tuple[str, Location]]:
    """Those that AMD sees, in or beside an edit: it may have taken a guard away."""
    head = sides.head
    near = {
        number: text
        for block in sides.diff_to(path).blocks
        for first in [max(block.head.start - 1, 1)]
        for number, text in enumerate(head.lines(path, first, block.head.stop), first)
        if "include" in text
    }
    outline = head.outline(path) if near else None
    for name, line in outline.includes if outline else ():
        if line in near and (header := head.project.files.resolve(path, name)):
            text = near[line].encode("latin-1").decode("utf-8-sig", errors="replace")
            yield header, Location(path, line, 1, line, len(text) + 1, text, "included here")
