"""What a change adds: its new findings, each anchored on a line that it wrote."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from waveport.findings import Finding, Location, Skipped, group_by_cause, worst_first
from waveport.project.project import may_be_gpu_file
from waveport.review.compare import added_findings
from waveport.review.definitions import Definitions
from waveport.review.exposed import exposed_findings
from waveport.review.fingerprint import Fingerprint, digest, file_digest
from waveport.review.scope import EVERYTHING, Scope
from waveport.review.sides import ReviewSides
from waveport.scan import scan
from waveport.trees.change import ChangedFile

MAX_INCLUDERS = 200
_NEVER_INCLUDED = (".cu", ".hip")


@dataclass(frozen=True)
class NewFinding:
    finding: Finding
    anchor: Location | None  # the effect if the change wrote it, else the cause, else None
    identity: Fingerprint
    absorbed: frozenset[str] = frozenset()  # the `cause` of others with the same anchor

    @property
    def fingerprint(self) -> str:
        return str(self.identity)

    @property
    def anchored(self) -> Finding:
        """The finding as seen from its anchor, with every other place as a related one."""
        finding = self.finding
        if self.anchor is None or self.anchor == finding.at:
            return finding
        causes = tuple(cause for cause in finding.causes if cause != self.anchor)
        return replace(
            finding, at=self.anchor, causes=causes, repeats=(finding.at, *finding.repeats)
        )


@dataclass(frozen=True)
class Additions:
    findings: tuple[NewFinding, ...] = ()  # worst first
    skipped: tuple[Skipped, ...] = ()
    changed: tuple[str, ...] = ()  # the head's GPU files that the change wrote
    deleted: tuple[str, ...] = ()
    plain_headers: tuple[ChangedFile, ...] = ()  # changed, with no GPU code, but included by some
    includers: tuple[str, ...] = ()  # untouched GPU files that include a changed header
    includers_left_out: int = 0


def find_additions(sides: ReviewSides, scope: Scope = EVERYTHING) -> Additions:
    files = [
        file
        for file in sides.change.files
        if may_be_gpu_file(file.head_path or "")
        or may_be_gpu_file(file.base_path or "")
        or file.head_path in scope.named
    ]
    if not files:
        return Additions()
    base, head = sides.base.project, sides.head.project
    written = [file.head_path for file in files if file.head_path]
    changed = list(dict.fromkeys([*head.gpu_files(written), *filter(scope.named.count, written)]))
    were_gpu = base.gpu_files([file.base_path for file in files if file.base_path])
    # Only a file that the change wrote can include a header that it added.
    headers = _headers(file.head_path for file in files if file.base_path)
    gone = _headers(file.base_path for file in files if file.base_path != file.head_path)
    includers, left_out = _untouched_includers(sides, headers, gone, changed)

    paths = [*changed, *includers]
    after = scan(head, paths, scope.named)
    new = list(after.findings)
    if new:
        faulty = {finding.at.path for finding in new}
        counterparts = filter(None, map(sides.base_path, sorted(faulty)))
        base_paths = list(dict.fromkeys([*were_gpu, *counterparts]))
        before = scan(base, base_paths, [sides.base_path(path) or path for path in scope.named])
        sides.base.load(base_paths)
        sides.head.load(faulty.union(changed))
        definitions = Definitions(sides, headers)
        traced = (
            finding if _anchor(sides, finding) else definitions.with_written_cause(finding)
            for finding in added_findings(sides, before.findings, new)
        )
        # Of a file whose base cannot be analysed, only the written lines are known to be new.
        unknown = {skipped.path for skipped in before.skipped}
        new = [
            finding
            for finding in traced
            if sides.base_path(finding.at.path) not in unknown or _anchor(sides, finding)
        ]
    new += exposed_findings(sides, changed, paths)
    new = [finding for finding in new if not _is_silenced_at_its_anchor(sides, finding)]
    gpu_files = {*changed, *were_gpu}
    plain = [
        file
        for file in files
        if gpu_files.isdisjoint((file.base_path, file.head_path))
        if scope.covers(file.head_path or file.base_path or "")
    ]
    return Additions(
        findings=tuple(n for n in _grouped(sides, new) if scope.covers(n.anchored.at.path)),
        skipped=tuple(sorted(s for s in after.skipped if scope.covers(s.path))),
        changed=tuple(filter(scope.covers, changed)),
        deleted=tuple(p for p in were_gpu if sides.head_path(p) is None and scope.covers(p)),
        plain_headers=tuple(_reached_by(sides, paths, plain)),
        includers=tuple(includers),
        includers_left_out=left_out,
    )


def _headers(paths: Iterable[str | None]) -> list[str]:
    return [path for path in paths if path and not path.lower().endswith(_NEVER_INCLUDED)]


def _untouched_includers(
    sides: ReviewSides, headers: list[str], gone: list[str], changed: list[str]
) -> tuple[list[str], int]:
    """Only the base knows who relied on a header that is gone."""
    found = [*sides.head.includers(headers), *map(sides.head_path, sides.base.includers(gone))]
    known = set(changed)
    untouched = [path for path in dict.fromkeys(found) if path and path not in known]
    return untouched[:MAX_INCLUDERS], len(untouched[MAX_INCLUDERS:])


def _reached_by(
    sides: ReviewSides, paths: list[str], files: list[ChangedFile]
) -> list[ChangedFile]:
    """Those of `files` that `paths` include, or included until they were deleted."""
    now = sides.head.reached_by(paths if any(file.head_path for file in files) else [])
    were = map(sides.base_path, paths if any(not file.head_path for file in files) else [])
    before = sides.base.reached_by([*filter(None, were)])
    return [file for file in files if file.head_path in now or file.base_path in before]


def _is_silenced_at_its_anchor(sides: ReviewSides, finding: Finding) -> bool:
    """A comment says how to silence it on its own line, which may be a definition in a header."""
    anchor = _anchor(sides, finding)
    return anchor is not None and sides.head.ignores(finding.rule, anchor)


def _anchor(sides: ReviewSides, finding: Finding) -> Location | None:
    return next(filter(sides.changed_line, (finding.at, *finding.causes)), None)


def _grouped(sides: ReviewSides, findings: Sequence[Finding]) -> tuple[NewFinding, ...]:
    members: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=worst_first):
        members[finding.rule, finding.at.path, finding.cause_key].append(finding)
    led = [
        _lead(sides, group, members[group.rule, group.at.path, group.cause_key])
        for group in group_by_cause(findings)
    ]
    # One changed line can break many functions and files, and is still one cause.
    result: list[NewFinding] = []
    on_line: dict[tuple[str, str, int], int] = {}
    for new in sorted(led, key=lambda new: new.anchor != new.finding.at):
        at = new.anchor or new.finding.at
        index = on_line.setdefault((new.finding.rule, at.path, at.line), len(result))
        if index < len(result) and at != new.finding.at:
            result[index] = _merged(result[index], new)
        else:
            result.append(new)
    return tuple(sorted(result, key=lambda new: worst_first(new.anchored)))


def _merged(first: NewFinding, other: NewFinding) -> NewFinding:
    kept, added = first.finding, other.finding
    finding = replace(
        kept,
        severity=min(kept.severity, added.severity, key=lambda severity: severity.rank),
        repeats=(*kept.repeats, added.at, *added.repeats),
        fix=kept.fix if kept.fix == added.fix else (),
    )
    return replace(first, finding=finding, absorbed=first.absorbed | {other.identity.cause})


def _lead(sides: ReviewSides, group: Finding, members: list[Finding]) -> NewFinding:
    """Puts in front an effect that the change wrote, or failing that one whose cause it wrote."""
    lead = min(members, key=lambda m: (not sides.changed_line(m.at), not _anchor(sides, m)))
    anchor = _anchor(sides, lead)
    repeats = tuple(at for at in (group.at, *group.repeats) if at != lead.at)
    path = (anchor or lead.at).path
    lines = sorted(sides.head.surroundings(anchor or lead.at).elements())
    identity = Fingerprint(
        file=file_digest(sides.base_path(path) or path),
        cause=digest(lead.rule, lead.cause_key),
        code=digest(lead.rule, *map(" ".join, lines)),
    )
    finding = replace(lead, severity=group.severity, repeats=repeats, fix=group.fix)
    return NewFinding(finding, anchor, identity)
