"""Untouched files that only NVIDIA built, until the change included or listed them for AMD too."""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import replace

from waveport.findings import Finding, Location, Severity
from waveport.project.buildfiles.artifacts import Place
from waveport.project.built import Answer, Built
from waveport.review.sides import ReviewSides
from waveport.scan import scan

MAX_FILES = 200


def exposed_findings(
    sides: ReviewSides, changed: Collection[str], scanned: Collection[str]
) -> list[Finding]:
    """Each has the include as its first cause. Files in `scanned` are judged already."""
    head = sides.head
    head.load(changed)
    reached_from: dict[str, Location] = {}
    for path in changed:
        includes = list(_touched_includes(sides, path))
        fresh = _newly_read(sides, path).difference(scanned) if includes else set()
        for header, include in includes if fresh else ():
            for each in sorted(head.reached_by([header]) & fresh):
                reached_from.setdefault(each, include)
    return _findings(sides, reached_from)


def _newly_read(sides: ReviewSides, path: str) -> set[str]:
    """The files that an AMD build of `path` reads now, and did not before."""
    old = sides.base_path(path)
    before = sides.base.project.compilation(old).walk.inclusions if old else {}
    return sides.head.project.compilation(path).walk.inclusions.keys() - before.keys()


def newly_built_findings(
    sides: ReviewSides, build_files: Collection[str], scanned: Collection[str]
) -> list[Finding]:
    """Each has a changed line of a build file as its first cause."""
    head, base = sides.head.project, sides.base.project
    reached_from: dict[str, Location] = {}
    for file in (path for path in build_files if sides.diff_to(path).blocks):
        if file not in head.tree.paths() or sides.base_path(file) is None:
            continue
        for script in head.build_files.above(posixpath.dirname(file)):
            for path, artifact in script.listed.items() if script.amd else ():
                was = base.build_files.built(path)
                if was and was.answer is Answer.NO:
                    line = _changed_line(sides, file, artifact.sources[path], was)
                    for each in sorted(sides.head.reached_by([path]).difference(scanned)):
                        reached_from.setdefault(
                            each, _whole_line(sides, file, line, "built for AMD from here on")
                        )
    return _findings(sides, reached_from)


def _changed_line(sides: ReviewSides, file: str, listed: Place, was: Built) -> int:
    """The one nearest to the listing, or else to the condition that kept the source from AMD."""
    diff = sides.diff_to(file)
    if listed.path == file and listed.line in diff.added:
        return listed.line
    near = (was.line if was.path == file else listed.line) or 1
    lines = diff.added or [max(block.head.start - 1, 1) for block in diff.blocks]
    return min(lines, key=lambda line: abs(line - near))


def _whole_line(sides: ReviewSides, path: str, line: int, label: str) -> Location:
    text = (
        "".join(sides.head.lines(path, line, line))
        .encode("latin-1")
        .decode("utf-8-sig", errors="replace")
    )
    return Location(path, line, 1, line, len(text) + 1, text, label)


def _findings(sides: ReviewSides, reached_from: dict[str, Location]) -> list[Finding]:
    candidates = [
        path
        for path in list(reached_from)[: 10 * MAX_FILES]
        if sides.base.project.nvidia_only(path)
    ]
    paths = sides.head.project.gpu_files(candidates[:MAX_FILES])
    return [
        replace(finding, causes=(reached_from[finding.at.path], *finding.causes))
        for finding in scan(sides.head.project, paths, with_notes=False).findings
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
            yield header, _whole_line(sides, path, line, "included here")
