"""What a change adds: its new findings, each anchored on a line that it wrote."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from waveport.findings import Finding, Severity, Skipped, worst_first
from waveport.project.files import is_source
from waveport.project.project import may_be_gpu_file
from waveport.review.beyond import gpu_build_files, triton_kernels
from waveport.review.causes import NewFinding, anchor_of, new_findings
from waveport.review.compare import added_findings
from waveport.review.definitions import Definitions
from waveport.review.exposed import exposed_findings, newly_built_findings
from waveport.review.reach import affected
from waveport.review.scope import EVERYTHING, Scope
from waveport.review.sides import ReviewSides
from waveport.scan import scan

MAX_INCLUDERS = 200
_NO_BUDGET = nullcontext()


@dataclass(frozen=True)
class Additions:
    findings: tuple[NewFinding, ...] = ()  # worst first
    skipped: tuple[Skipped, ...] = ()
    changed: tuple[str, ...] = ()  # the head's GPU files that the change wrote
    deleted: tuple[str, ...] = ()
    includers: tuple[str, ...] = ()  # untouched GPU files that include a changed header
    includers_left_out: int = 0
    triton_files: tuple[str, ...] = ()  # with changed kernels, which `skipped` names
    build_files: tuple[str, ...] = ()  # changed, and building GPU code


def find_additions(
    sides: ReviewSides,
    scope: Scope = EVERYTHING,
    head_budget: AbstractContextManager[None] = _NO_BUDGET,
) -> Additions:
    files = [
        file
        for file in sides.change.files
        if may_be_gpu_file(file.head_path or "")
        or may_be_gpu_file(file.base_path or "")
        or file.head_path in scope.named
    ]
    triton = [each for each in triton_kernels(sides) if scope.covers(each.path)]
    build_files = gpu_build_files(sides)
    if not files and not build_files:
        return Additions(skipped=tuple(triton), triton_files=tuple(each.path for each in triton))
    base, head = sides.base.project, sides.head.project
    written = [file.head_path for file in files if file.head_path]
    changed = list(dict.fromkeys([*head.gpu_files(written), *filter(scope.named.count, written)]))
    were_gpu = base.gpu_files([file.base_path for file in files if file.base_path])
    # Only a file that the change wrote can include a header that it added.
    headers = _headers(file.head_path for file in files if file.base_path)
    gone = _headers(file.base_path for file in files if file.base_path != file.head_path)
    includers = _untouched_includers(sides, headers, gone, changed)
    edited = [file for file in files if file.head_path in headers or file.base_path in gone]
    scanned_again = affected(sides, edited, includers)
    left_out = len(scanned_again[MAX_INCLUDERS:])
    scanned_again = scanned_again[:MAX_INCLUDERS]
    includers = list(dict.fromkeys([*scanned_again, *includers]))[:MAX_INCLUDERS]

    paths = [*changed, *scanned_again]
    with head_budget:
        after = scan(head, paths, scope.named, scope.with_notes)
    found = [f for f in after.findings if scope.with_notes or f.severity is not Severity.NOTE]
    new = _not_in_base(sides, scope, found, were_gpu, Definitions(sides, headers)) if found else []
    new += exposed_findings(sides, changed, paths)
    new += newly_built_findings(sides, build_files, paths)
    new = [finding for finding in new if not _is_silenced_at_its_anchor(sides, finding)]
    return Additions(
        findings=tuple(n for n in new_findings(sides, new) if scope.covers(n.anchored.at.path)),
        skipped=tuple(sorted(s for s in (*after.skipped, *triton) if scope.covers(s.path))),
        changed=tuple(filter(scope.covers, changed)),
        deleted=tuple(p for p in were_gpu if sides.head_path(p) is None and scope.covers(p)),
        includers=tuple(includers),
        includers_left_out=left_out,
        triton_files=tuple(each.path for each in triton),
        build_files=tuple(build_files),
    )


def _not_in_base(
    sides: ReviewSides,
    scope: Scope,
    found: list[Finding],
    were_gpu: list[str],
    definitions: Definitions,
) -> list[Finding]:
    base, named = sides.base.project, [sides.base_path(path) or path for path in scope.named]
    faulty = sorted({finding.at.path for finding in found})
    counterparts = [path for path in map(sides.base_path, faulty) if path]
    before = scan(base, counterparts, named, scope.with_notes)
    if not added_findings(sides, before.findings, found):
        return []
    others = [path for path in were_gpu if path not in counterparts]  # code may have moved
    elsewhere = scan(base, others, named, scope.with_notes)
    old = sorted([*before.findings, *elsewhere.findings], key=worst_first)
    traced = (
        finding if anchor_of(sides, finding) else definitions.with_written_cause(finding)
        for finding in added_findings(sides, old, found)
    )
    # Of a file whose base cannot be analysed, only the written lines are known to be new.
    unknown = {skipped.path for skipped in before.skipped}
    return [f for f in traced if sides.base_path(f.at.path) not in unknown or anchor_of(sides, f)]


def _headers(paths: Iterable[str | None]) -> list[str]:
    return [path for path in paths if path and not is_source(path)]


def _untouched_includers(
    sides: ReviewSides, headers: list[str], gone: list[str], changed: list[str]
) -> list[str]:
    """Only the base knows who relied on a header that is gone."""
    found = [*sides.head.includers(headers), *map(sides.head_path, sides.base.includers(gone))]
    known = set(changed)
    return [path for path in dict.fromkeys(found) if path and path not in known]


def _is_silenced_at_its_anchor(sides: ReviewSides, finding: Finding) -> bool:
    """A comment says how to silence it on its own line, which may be a definition in a header."""
    anchor = anchor_of(sides, finding)
    return anchor is not None and sides.head.ignores(finding.rule, anchor)
