"""Fixes for masks and intrinsics that one suggestion can hold, as they need no new file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from waveport.cpp.limits import UnanalysableError
from waveport.findings import Finding
from waveport.port import intrinsics, warp_size
from waveport.port.branches import Branches
from waveport.port.code import reached
from waveport.port.guarding import guarded
from waveport.port.pieces import is_supplied
from waveport.port.result import Style
from waveport.port.rewrites import Rewrite, compatible, edits_of, needs_header
from waveport.port.translation import Translation
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project

MAX_FILES = 20
_MOST_INCLUDERS = 10


def with_suggestions(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    """NVIDIA keeps its lines, so each is safe there by construction."""
    paths = sorted({finding.at.path for finding in findings if needs_header(finding)})
    rewrites: dict[str, list[Rewrite]] = {}
    for path in paths[:MAX_FILES]:
        with suppress(UnanalysableError, RecursionError):
            rewrites[path] = _self_contained(project, path, findings)
    return [_with_fix(project, f, rewrites.get(f.at.path, [])) for f in findings]


def _self_contained(project: Project, path: str, findings: Sequence[Finding]) -> list[Rewrite]:
    """Nothing, where a warp's size would have to change with them."""
    includers = [] if path.lower().endswith(SOURCE_SUFFIXES) else project.includes.includers([path])
    if len(includers) > _MOST_INCLUDERS:
        return []
    roots = [*reversed(includers), path]
    branches = Branches(project.includes, leaves_nvidia=lambda each: each.endswith(".hip"))
    for root in roots:
        branches.read(root)
    codes, own = branches.codes, {path: [f for f in findings if f.at.path == path]}
    translation = Translation(project, codes, roots, own, Style.FIXES_WITH_HEADER)
    wanted = {each: translation.wanted(each) for each in translation.around}
    if any(rewrite.what == warp_size.WHAT for each in wanted.values() for rewrite in each):
        return []
    defined = set[str]().union(*(code.file_words for code in reached(codes, path)))
    usable = [r for r in wanted[path] if not is_supplied(r.needs) or r.needs in defined]
    return guarded(codes[path], compatible(usable).get(path, []))


def _with_fix(project: Project, finding: Finding, rewrites: Sequence[Rewrite]) -> Finding:
    if not rewrites or not needs_header(finding):
        return finding
    file = project.files.directives(finding.at.path).file
    start, end = file.line_start(finding.at.line), file.line_start(finding.at.end_line + 1)
    here = [r for r in rewrites if any(e.start < end and start <= e.end - 1 for e in r.edits)]
    is_intrinsic = not finding.about_wave_width
    if not any((rewrite.what == intrinsics.WHAT) == is_intrinsic for rewrite in here):
        return finding
    return replace(finding, fix=tuple(edits_of(here)))
