"""A change's new findings, one for each cause, with the line and fingerprint of its comment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from waveport.cpp.directives import Conditional
from waveport.findings import (
    Assumption,
    Effect,
    Finding,
    Location,
    Severity,
    group_by_cause,
    merged,
    of_one_cause,
    shared_definition,
    worst_first,
)
from waveport.project.built import Answer
from waveport.review.fingerprint import Fingerprint, digest, file_digest
from waveport.review.sides import ReviewSides
from waveport.vendors.naming import names_amd


@dataclass(frozen=True)
class NewFinding:
    finding: Finding
    anchor: Location | None  # the effect if the change wrote it, else the cause, else None
    identity: Fingerprint
    absorbed: frozenset[Fingerprint] = frozenset()  # what its parts would each have had alone
    doubted_files: tuple[str, ...] = ()  # the real question is whether AMD builds these

    @property
    def fingerprint(self) -> str:
        return str(self.identity)

    @property
    def identities(self) -> frozenset[Fingerprint]:
        return self.absorbed | {self.identity}

    @property
    def common_causes(self) -> set[str]:
        """The `cause` of any comment that spoke for it among others, in whichever file."""
        return {cause for part in self.finding.parts for cause in _common_causes(part)}

    @property
    def anchored(self) -> Finding:
        return self.finding.seen_from(self.anchor or self.finding.at)


def anchor_of(sides: ReviewSides, finding: Finding) -> Location | None:
    return next(filter(sides.changed_line, (finding.at, *finding.causes)), None)


def new_findings(sides: ReviewSides, findings: Sequence[Finding]) -> list[NewFinding]:
    """Worst first."""
    members: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=worst_first):
        members[finding.rule, finding.at.path, finding.cause_key].append(finding)
    led = [
        _lead(sides, group, members[group.rule, group.at.path, group.cause_key])
        for group in group_by_cause(findings)
    ]
    by_finding = {new.finding: new for new in _one_for_each_line(led)}
    result = [
        _across_files(sides, [by_finding[finding] for finding in same])
        for same in of_one_cause(by_finding)
    ]
    return sorted(result, key=lambda new: worst_first(new.anchored))


def _lead(sides: ReviewSides, group: Finding, members: list[Finding]) -> NewFinding:
    """Puts in front an effect that the change wrote, or failing that one whose cause it wrote."""
    lead = min(members, key=lambda m: (not sides.changed_line(m.at), not anchor_of(sides, m)))
    anchor = anchor_of(sides, lead)
    repeats = tuple(at for at in (group.at, *group.repeats) if at != lead.at)
    path = (anchor or lead.at).path
    lines = sorted(sides.head.surroundings(anchor or lead.at).elements())
    identity = Fingerprint(
        file=file_digest(sides.base_path(path) or path),
        cause=digest(lead.rule, lead.cause_key),
        code=digest(lead.rule, *map(" ".join, lines)),
    )
    finding = replace(lead, severity=group.severity, repeats=repeats, fix=group.fix)
    doubted = (lead.at.path,) if _is_in_doubt(sides, finding) else ()
    return NewFinding(finding, anchor, identity, doubted_files=doubted)


def _one_for_each_line(led: list[NewFinding]) -> list[NewFinding]:
    """One changed line can break many functions and files, and is still one cause."""
    sets: list[list[NewFinding]] = []
    on_line: dict[tuple[str, str, int], list[NewFinding]] = {}
    for new in sorted(led, key=lambda new: new.anchor != new.finding.at):
        at = new.anchor or new.finding.at
        line = new.finding.rule, at.path, at.line
        if line in on_line and at != new.finding.at:
            on_line[line].append(new)
        else:
            sets.append([new])
            on_line.setdefault(line, sets[-1])
    return [_merged(first, others) for first, *others in sets]


def _across_files(sides: ReviewSides, same: list[NewFinding]) -> NewFinding:
    first, *others = sorted(same, key=lambda new: (new.anchor is None, worst_first(new.finding)))
    if not others:
        return first
    findings = [new.finding for new in same]
    definition = shared_definition(findings)
    is_idiom = len({finding.common_cause for finding in findings}) > 1
    causes = list(_common_causes(first.finding))
    whole = _merged(first, others)
    return replace(
        whole,
        anchor=definition if definition and sides.changed_line(definition) else first.anchor,
        identity=replace(first.identity, cause=causes[-1 if is_idiom else 0]),
        absorbed=whole.identities,
    )


def _merged(first: NewFinding, others: list[NewFinding]) -> NewFinding:
    return replace(
        first,
        finding=merged(first.finding, [other.finding for other in others]),
        absorbed=first.absorbed.union(*(other.identities for other in others)),
        doubted_files=tuple(
            dict.fromkeys(p for new in (first, *others) for p in new.doubted_files)
        ),
    )


def _common_causes(finding: Finding) -> Iterator[str]:
    if finding.common_cause:
        yield digest(finding.rule, "common", finding.common_cause)
    if finding.idiom:
        yield digest(finding.rule, "idiom", finding.idiom)


def _is_in_doubt(sides: ReviewSides, finding: Finding) -> bool:
    """It uses what only NVIDIA has, and neither the build nor the file itself speaks of AMD."""
    is_absent = finding.effect is Effect.BUILD_ERROR and finding.assumes is None
    needs_nvidia = is_absent or finding.assumes is Assumption.CUDA_MACROS
    if not needs_nvidia or finding.fix or finding.severity is Severity.NOTE:
        return False
    project, path = sides.head.project, finding.at.path
    if path.lower().endswith(".hip") or project.built(path).answer is not Answer.UNKNOWN:
        return False
    tested = (w for each in project.files.directives(path).all(Conditional) for w in each.words)
    return not any(map(names_amd, tested))
