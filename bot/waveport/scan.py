"""Runs the rules over files, places their reports and applies the repository's policy."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.findings import Effect, Finding, Location, Severity, Skipped, worst_first
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project, named_for_nvidia, skipped
from waveport.rules.catalogue import RULES
from waveport.rules.rule import Place, Report, Rule
from waveport.vendors.targets import Target

SCANNER_FAULT = "the scanner failed on it, which is a bug in waveport"
# One such file must not cost the others their review. A tree's own errors are not among these.
_OUR_OWN_FAULTS = (AssertionError, AttributeError, LookupError, TypeError)
_CONTEXTS_TRIED = 2
_MOST_CAUSES = 8
_NESTING = 4_000  # Python frames; an `else if` chain takes several for each arm


@dataclass(frozen=True)
class Scan:
    findings: tuple[Finding, ...]  # one for each effect; see `group_by_cause`
    skipped: tuple[Skipped, ...]


def scan(project: Project, paths: Collection[str], named: Collection[str] = ()) -> Scan:
    """Files in `named` were asked for by name, and are judged even if only NVIDIA builds them."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _NESTING))
    project.files.load_with_headers(paths)
    findings: list[Finding] = []
    left_out: list[Skipped] = []
    for path in paths:
        try:
            findings += _FileScan(project, path, path in named).findings()
        except (UnanalysableError, RecursionError) as error:
            left_out.append(skipped(path, error))
        except _OUR_OWN_FAULTS as error:
            left_out.append(Skipped(path, f"{SCANNER_FAULT} ({type(error).__name__})"))
        project.release(path)
    return Scan(tuple(sorted(findings, key=worst_first)), tuple(sorted(left_out)))


class _FileScan:
    def __init__(self, project: Project, path: str, named: bool) -> None:
        self._project = project
        self._path = path
        self._named = named
        self._deadline = Deadline()
        self._units: dict[tuple[str | None, Target], Unit] = {}

    def findings(self) -> list[Finding]:
        project, path = self._project, self._path
        is_source = path.lower().endswith(SOURCE_SUFFIXES)
        # Who includes a header costs more to learn than the header itself, so only a claim asks.
        is_settled = is_source or named_for_nvidia(path)
        if not is_settled and not _claims(self._as_included_by([None], shallow=True)):
            found = self._as_included_by([None])
            if not _claims(found):
                return found
        if not self._named and (reason := project.nvidia_only(path)):
            why = f"The file is taken for NVIDIA-only: {reason}."
            return [
                _as_note(finding, why) for finding in self._as_included_by([None], shallow=True)
            ]
        # A header may rely on what its includer has defined before it.
        roots = list(islice(project.amd_includers(path), _CONTEXTS_TRIED))
        return self._as_included_by(roots or [None])

    def _as_included_by(self, roots: Sequence[str | None], shallow: bool = False) -> list[Finding]:
        """The worst finding of each rule at each place, over these roots and every target."""
        found: dict[tuple[str, Location], Finding] = {}
        for root, target in product(roots, self._project.policy.targets):
            if (root, target) not in self._units:
                unit = Unit.of(self._project, self._path, target, self._deadline, root)
                self._units[root, target] = unit
            for finding in self._of_unit(self._units[root, target], shallow):
                identity = (finding.rule, replace(finding.at, label=""))
                known = found.get(identity, finding)
                found[identity] = min(known, finding, key=lambda f: f.severity.rank)
            if root:
                self._project.release(root)
        return list(found.values())

    def _of_unit(self, unit: Unit, shallow: bool) -> Iterator[Finding]:
        library = None if self._named else unit.inherited_library
        unit.reads_functions = not (shallow or library)
        wide = unit.target.wavefront == WIDE_WAVE
        for rule in RULES.values():
            for finding in _run(rule, unit) if wide or not rule.wide_waves_only else ():
                if library:
                    where = f"`{library.span.file.path}` includes `{library.name}`"
                    yield _as_note(finding, f"The file is NVIDIA-only in any case: {where}.")
                elif rule.wide_waves_only and unit.is_for_32_lanes:
                    yield _as_note(finding, "The file seems to be written for Radeons alone.")
                else:
                    yield finding


def _claims(findings: list[Finding]) -> bool:
    return any(finding.severity is not Severity.NOTE for finding in findings)


def _run(rule: Rule, unit: Unit) -> Iterator[Finding]:
    configured = unit.policy.severities.get(rule.id, rule.severity)
    for report in rule.check(unit) if configured else ():
        unit.deadline.tick()
        anchor = next((span for span in _spans(report.at) if span.file is unit.file), None)
        if anchor is None or _lies_in_a_header(report, unit) or unit.is_ruled_out(anchor):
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


def _lies_in_a_header(report: Report, unit: Unit) -> bool:
    """A fault that is whole inside a header's helper is reported there, not at each caller."""
    evidence = [place for place, _ in report.causes if isinstance(place, Site)]
    at_home = isinstance(report.at, Span) or unit.owns(report.at)
    return bool(evidence) and not at_home and not any(map(unit.owns, evidence))


def _spans(place: Place) -> tuple[Span, ...]:
    return (place.span, *place.calls) if isinstance(place, Site) else (place,)


def _placed(rule: Rule, report: Report, anchor: Span, unit: Unit, severity: Severity) -> Finding:
    labelled: dict[Span, str] = {}
    for place, label in (*report.causes, (report.at, "")):
        if isinstance(place, Site):
            labelled.setdefault(place.span, label)
            if place.macro_body:
                labelled.setdefault(place.macro_body, "spelled out here")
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
    effect = report.effect or rule.effect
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
        effect=effect,
        assumes=rule.assumes,
        compiler_says=rule.compiler_says,
        emulation_shows=rule.emulation_shows and effect is not Effect.BUILD_ERROR,
        rewrite=rule.rewrite,
    )


def _is_ignored(finding: Finding, unit: Unit) -> bool:
    """A comment at the cause silences every effect of it."""
    places = (finding.at, *finding.causes)
    return any(unit.file_at(place.path).silences(finding.rule, place) for place in places)


def _as_note(finding: Finding, reason: str) -> Finding:
    if finding.severity is Severity.NOTE:
        return finding
    return replace(finding, severity=Severity.NOTE, message=f"{finding.message} {reason}", fix=())
