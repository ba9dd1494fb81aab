"""Runs the rules over files, places their reports and applies the repository's policy."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from waveport.findings import Finding, Severity, Skipped, worst_first
from waveport.rules.catalogue import RULES
from waveport.rules.rule import Place, Report, Rule
from waveport.source.limits import Deadline, UnanalysableError
from waveport.source.project import Project, skipped
from waveport.source.syntax import Site
from waveport.source.text import Span
from waveport.source.unit import Unit
from waveport.source.values import WIDE_WAVE

_CONTEXTS_TRIED = 2
_MOST_CAUSES = 8
_NESTING = 4_000  # Python frames; an `else if` chain takes several for each arm


@dataclass(frozen=True)
class Scan:
    findings: tuple[Finding, ...]  # one for each effect; see `group_by_cause`
    skipped: tuple[Skipped, ...]


def scan(project: Project, paths: Collection[str]) -> Scan:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _NESTING))
    project.files.load_with_headers(paths)
    findings: list[Finding] = []
    left_out: list[Skipped] = []
    for path in paths:
        try:
            findings += _scan_file(project, path)
        except (UnanalysableError, RecursionError) as error:
            left_out.append(skipped(path, error))
        project.release(path)
    return Scan(tuple(sorted(findings, key=worst_first)), tuple(sorted(left_out)))


def _scan_file(project: Project, path: str) -> list[Finding]:
    deadline = Deadline()
    findings = _findings(project, path, deadline)
    if all(finding.severity is Severity.NOTE for finding in findings):
        return findings
    # What else the project says of a file costs more to learn, so only a claim pays for it.
    if reason := project.nvidia_only(path):
        return [
            _as_note(finding, f"No AMD build compiles this file: {reason}.") for finding in findings
        ]
    # A header may rely on what its includer has defined before it.
    includers = list(islice(project.amd_includers(path), _CONTEXTS_TRIED))
    if not includers:
        return findings
    in_context: dict[tuple[str, object], Finding] = {}
    for root in includers:
        for finding in _findings(project, path, deadline, root):
            known = in_context.get((finding.rule, finding.at), finding)
            in_context[finding.rule, finding.at] = min(known, finding, key=worst_first)
        project.release(root)
    return list(in_context.values())


def _findings(
    project: Project, path: str, deadline: Deadline, root: str | None = None
) -> list[Finding]:
    found: dict[tuple[str, object], Finding] = {}
    for target in project.policy.targets:
        unit = project.unit(path, target, deadline, root)
        for rule in RULES.values():
            if rule.wide_waves_only and target.wavefront != WIDE_WAVE:
                continue
            for finding in _run(rule, unit):
                identity = (rule.id, replace(finding.at, label=""))
                known = found.get(identity, finding)
                found[identity] = min(known, finding, key=lambda f: f.severity.rank)
    return list(found.values())


def _run(rule: Rule, unit: Unit) -> Iterator[Finding]:
    configured = unit.policy.severities.get(rule.id, rule.severity)
    for report in rule.check(unit) if configured else ():
        unit.deadline.tick()
        anchor = next((span for span in _spans(report.at) if span.file is unit.file), None)
        if anchor is None or unit.is_ruled_out(anchor):
            continue
        assert configured
        finding = _placed(rule, report, anchor, unit, report.severity or configured)
        if _is_ignored(finding, unit):
            continue
        if not unit.is_certain(anchor):
            doubt = (
                "Whether an AMD build sees this code depends on a macro that is not defined here."
            )
            finding = _as_note(finding, doubt)
        yield finding


def _spans(place: Place) -> tuple[Span, ...]:
    return (place.span, *place.calls) if isinstance(place, Site) else (place,)


def _placed(rule: Rule, report: Report, anchor: Span, unit: Unit, severity: Severity) -> Finding:
    labelled: dict[Span, str] = {}
    for place, label in (*report.causes, (report.at, "")):
        if isinstance(place, Site):
            labelled.setdefault(place.span, label)
            if place.macro_body:
                labelled.setdefault(place.macro_body, "spelled in this macro")
            for call in place.calls:
                labelled.setdefault(call, "called here")
        elif place:
            labelled.setdefault(place, label)
    causes = [
        span.location(label)
        for span, label in labelled.items()
        if span != anchor and span.file.path  # a predefined macro stands in no file
    ]
    function = unit.view.function_at(anchor.start)
    name = function.name if function else ""
    edits = sorted(set(report.fix))
    return Finding(
        rule.id,
        severity,
        report.title,
        report.message,
        report.hint,
        anchor.location(report.label),
        name if report.key is None else report.key,
        causes=tuple(causes[:_MOST_CAUSES]),
        fix=tuple(edits) if all(edit.path == unit.file.path for edit in edits) else (),
        function=name,
        about_wave_width=rule.about_wave_width,
    )


def _is_ignored(finding: Finding, unit: Unit) -> bool:
    """A comment at the cause silences every effect of it."""
    if not unit.file.ignores:
        return False
    places = [place for place in (finding.at, *finding.causes) if place.path == unit.file.path]
    return any(
        finding.rule in ignore.rules
        and (
            ignore.applies_to is None
            or any(place.line <= ignore.applies_to <= place.end_line for place in places)
        )
        for ignore in unit.file.ignores
    )


def _as_note(finding: Finding, reason: str) -> Finding:
    if finding.severity is Severity.NOTE:
        return finding
    return replace(finding, severity=Severity.NOTE, message=f"{finding.message} {reason}", fix=())
