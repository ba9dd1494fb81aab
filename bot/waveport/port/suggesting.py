"""Fixes for masks and intrinsics that one suggestion can hold, as they need no new file."""

from collections.abc import Sequence
from contextlib import suppress

from waveport.cpp.limits import UnanalysableError
from waveport.cpp.text import SourceFile
from waveport.findings import Edit, Finding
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


def guarded_fixes(project: Project, findings: Sequence[Finding]) -> dict[Finding, tuple[Edit, ...]]:
    """By finding. NVIDIA keeps its lines, so each is safe there by construction."""
    paths = sorted({finding.at.path for finding in findings if needs_header(finding)})
    found: dict[Finding, tuple[Edit, ...]] = {}
    for path in paths[:MAX_FILES]:
        with suppress(UnanalysableError, RecursionError):
            own = [finding for finding in findings if finding.at.path == path]
            rewrites, file = (
                _self_contained(project, path, own),
                project.files.directives(path).file,
            )
            fixes = {f: _fix_of(f, file, rewrites) for f in own if needs_header(f)}
            offered = [edit for fix in fixes.values() for edit in fix]
            fixes |= {f: _around(f.fix, offered) for f in own if f.fix and f.about_wave_width}
            found |= {finding: fix for finding, fix in fixes.items() if fix}
    return found


def _self_contained(project: Project, path: str, findings: Sequence[Finding]) -> list[Rewrite]:
    """Nothing, where a warp's size would have to change with them."""
    includers = [] if path.lower().endswith(SOURCE_SUFFIXES) else project.includes.includers([path])
    if len(includers) > _MOST_INCLUDERS:
        return []
    roots = [*reversed(includers), path]
    branches = Branches(project.includes, leaves_nvidia=lambda each: each.endswith(".hip"))
    for root in roots:
        branches.read(root)
    codes = branches.codes
    translation = Translation(project, codes, roots, {path: findings}, Style.FIXES_WITH_HEADER)
    wanted = {each: translation.wanted(each) for each in translation.around}
    if any(rewrite.what == warp_size.WHAT for each in wanted.values() for rewrite in each):
        return []
    defined = set[str]().union(*(code.file_words for code in reached(codes, path)))
    usable = [r for r in wanted[path] if not is_supplied(r.needs) or r.needs in defined]
    return guarded(codes[path], compatible(usable).get(path, []))


def _fix_of(finding: Finding, file: SourceFile, rewrites: Sequence[Rewrite]) -> tuple[Edit, ...]:
    """Of all its places in the file, or of none."""
    is_intrinsic, chosen = not finding.about_wave_width, []
    for at in (at for at in (finding.at, *finding.repeats) if at.path == file.path):
        start, end = file.line_start(at.line), file.line_start(at.end_line + 1)
        here = [r for r in rewrites if any(e.start < end and start < e.end for e in r.edits)]
        if not any((rewrite.what == intrinsics.WHAT) == is_intrinsic for rewrite in here):
            return ()
        chosen += here
    return tuple(edits_of(chosen))


def _around(fix: Sequence[Edit], offered: Sequence[Edit]) -> tuple[Edit, ...]:
    """The lines that AMD gets already have their width, so they stand for a fix inside them."""
    holders = [
        next((each for each in offered if each.start <= edit.start and edit.end <= each.end), None)
        for edit in fix
    ]
    return tuple(dict.fromkeys(filter(None, holders))) if all(holders) else ()
