"""Runs the rules over files, places their reports and applies the repository's policy."""

import gc
import logging
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from waveport.analysis.names import is_discarded
from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE
from waveport.cpp.arms import unread_arms
from waveport.cpp.limits import Deadline, OverBudgetError, UnanalysableError, check_budget
from waveport.cpp.shape import shape, tokens
from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.findings import Effect, Finding, Location, Severity, Skipped, worst_first
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project, named_for_nvidia, skipped
from waveport.rules.catalogue import RULES
from waveport.rules.rule import Place, Report, Rule
from waveport.vendors.targets import Target

log = logging.getLogger(__name__)

SCANNER_FAULT = "failed on it, which is a bug in waveport"
# One such file must not cost the others their review. A tree's own errors are not among these.
_OUR_OWN_FAULTS = (
    *(ArithmeticError, AssertionError, AttributeError),
    *(LookupError, NameError, TypeError, ValueError),
)
_DOUBT = "Whether an AMD build sees this code depends on a macro that is not defined here."
_CONTEXTS_TRIED = 2
_MOST_CAUSES = 8
_OLDEST_GENERATION = 2
_NESTING = 4_000  # Python frames; an `else if` chain takes several for each arm


@dataclass(frozen=True)
class Scan:
    findings: tuple[Finding, ...]  # one for each effect; see `group_by_cause`
    skipped: tuple[Skipped, ...]
    detected: tuple[Finding, ...] = ()  # the same before policy, which demotes and silences


class _Judged(NamedTuple):
    detected: Finding
    shown: Finding | None

    @property
    def ranks(self) -> tuple[int, int]:
        shown = self.shown.severity.rank if self.shown else len(Severity)
        return shown, self.detected.severity.rank


def scan(
    project: Project, paths: Collection[str], named: Collection[str] = (), with_notes: bool = True
) -> Scan:
    """Files in `named` were asked for by name, and are judged even if only NVIDIA builds them.

    Without notes, the work that can give nothing else is left out. Some may still come.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _NESTING))
    project.files.load_with_headers(paths)
    found: list[_Judged] = []
    left_out: list[Skipped] = []
    for path in paths:
        file = _FileScan(project, path, path in named, with_notes)
        try:
            check_budget()
            found += file.findings()
            left_out += file.crashes()
        except OverBudgetError as error:
            left_out.append(Skipped(path, str(error), unfinished=True))
        except (UnanalysableError, RecursionError) as error:
            left_out.append(skipped(path, error))
        except _OUR_OWN_FAULTS as error:
            log.exception("the scanner failed on %r", path)
            left_out.append(_failure(path, "the scanner", type(error).__name__))
        was_costly = file.was_costly
        del file
        project.release(path)
        # Or the next file's allowance would come on top of this one's remains.
        gc.collect(_OLDEST_GENERATION if was_costly else 0)
    return Scan(
        tuple(sorted((each.shown for each in found if each.shown), key=worst_first)),
        tuple(sorted(left_out)),
        tuple(sorted((each.detected for each in found), key=worst_first)),
    )


def _failure(path: str, culprit: str, error: str) -> Skipped:
    return Skipped(path, f"{culprit} {SCANNER_FAULT} ({error})", unfinished=True)


class _FileScan:
    def __init__(self, project: Project, path: str, named: bool, with_notes: bool) -> None:
        self._with_notes = with_notes
        self._project = project
        self._path = path
        self._named = named
        self._deadline = Deadline()
        self._units: dict[tuple[str | None, Target], list[Unit]] = {}
        self._crashed: dict[str, str] = {}  # the name of the error, by rule

    def findings(self) -> list[_Judged]:
        project, path = self._project, self._path
        with self._deadline.paused():
            project.compilation(path)  # evaluates the build files, for the first file that asks
        is_source = path.lower().endswith(SOURCE_SUFFIXES)
        # Who includes a header costs more to learn than the header itself, so only a claim asks.
        is_settled = is_source or named_for_nvidia(path)
        if not is_settled and not _claims(self._as_included_by([None], shallow=True)):
            found = self._as_included_by([None])
            if not _claims(found):
                return found
        with self._deadline.paused():
            reason = None if self._named else project.nvidia_only(path)
            # A header may rely on what its includer has defined before it.
            roots = [] if reason else list(islice(project.amd_includers(path), _CONTEXTS_TRIED))
        if reason:
            why = f"The file is taken for NVIDIA-only: {reason}."
            found = self._as_included_by([None], shallow=True) if self._with_notes else []
            return [_Judged(detected, shown and _demoted(shown, why)) for detected, shown in found]
        return self._as_included_by(roots or [None])

    @property
    def was_costly(self) -> bool:
        return self._deadline.used_much_memory()

    def crashes(self) -> Iterator[Skipped]:
        """A rule that is switched off has nothing to say, so its crash loses nothing."""
        severities = self._project.policy.severities
        if rules := [rule for rule in self._crashed if severities.get(rule, True)]:
            culprit = f"the rule {rules[0]}" if len(rules) == 1 else f"{len(rules)} rules"
            yield _failure(self._path, culprit, self._crashed[rules[0]])

    def _as_included_by(self, roots: Sequence[str | None], shallow: bool = False) -> list[_Judged]:
        """The worst finding of each rule at each place, over these roots and every target."""
        found: dict[tuple[str, Location], _Judged] = {}
        for root, target in product(roots, self._project.policy.targets):
            for judged in self._of_each_arm(root, target, shallow):
                identity = (judged.detected.rule, replace(judged.detected.at, label=""))
                found[identity] = min(found.get(identity, judged), judged, key=lambda j: j.ranks)
            if root:
                self._project.release(root)
        return list(found.values())

    def _of_each_arm(self, root: str | None, target: Target, shallow: bool) -> Iterator[_Judged]:
        """What only another arm of an undecided `#if` shows is a note."""
        if (root, target) not in self._units:
            unit_with = partial(Unit.of, self._project, self._path, target, self._deadline, root)
            units = [unit_with()]
            while self._with_notes and (arms := unread_arms([each.inclusion for each in units])):
                units.append(unit_with(arms))
            self._units[root, target] = units
        first, *others = self._units[root, target]
        yield from self._of_unit(first, shallow)
        for unit in others:
            for detected, shown in self._of_unit(unit, shallow):
                yield _Judged(_demoted(detected, _DOUBT), shown and _demoted(shown, _DOUBT))

    def _of_unit(self, unit: Unit, shallow: bool) -> Iterator[_Judged]:
        library = None if self._named else unit.inherited_library
        unit.reads_functions = not (shallow or library)
        for rule in RULES.values():
            if rule.wide_waves_only and unit.target.wavefront != WIDE_WAVE:
                continue
            for finding in self._detected(rule, unit):
                shown = _under_policy(finding, rule, unit)
                if shown and library:
                    where = f"`{library.span.file.path}` includes `{library.name}`"
                    shown = _demoted(shown, f"The file is NVIDIA-only in any case: {where}.")
                yield _Judged(finding, shown)

    def _detected(self, rule: Rule, unit: Unit) -> list[Finding]:
        try:
            return list(_run(rule, unit))
        except (UnanalysableError, RecursionError):
            raise
        except Exception as error:
            if type(error).__name__ not in self._crashed.values():  # rules share their analysis
                log.exception("the rule %s failed on %r", rule.id, self._path)
            self._crashed[rule.id] = type(error).__name__
            return []


def _claims(found: list[_Judged]) -> bool:
    return any(each.detected.severity is not Severity.NOTE for each in found)


def _run(rule: Rule, unit: Unit) -> Iterator[Finding]:
    for_any_launch = set()  # the faults of headers' kernels
    for report in rule.check(unit):
        unit.deadline.tick()
        spans = _spans(report.at)
        anchor = next((span for span in spans if span.file is unit.file), None)
        if anchor is None:
            for_any_launch.add(spans[0])
            continue
        is_by_launch = spans[0] not in for_any_launch and unit.is_launch(anchor)
        if (_lies_in_a_header(report, unit) and not is_by_launch) or unit.is_ruled_out(anchor):
            continue
        if is_discarded(unit, anchor):
            continue
        finding = _placed(rule, report, anchor, unit)
        if not unit.is_certain(anchor):
            finding = _demoted(finding, _DOUBT)
        if rule.wide_waves_only and unit.is_for_32_lanes:
            finding = _demoted(finding, "The file seems to be written for Radeons alone.")
        yield _demoted(finding, report.excuse) if report.excuse else finding


def _under_policy(finding: Finding, rule: Rule, unit: Unit) -> Finding | None:
    """None where the repository has switched the rule off, or silenced it at an effect or cause."""
    configured = unit.policy.severities.get(rule.id, rule.severity)
    places = (finding.at, *finding.causes)
    if not configured or any(unit.file_at(at.path).silences(rule.id, at) for at in places):
        return None
    is_usual = finding.severity is rule.severity and not finding.demoted
    is_changed = is_usual and configured is not rule.severity
    return replace(finding, severity=configured) if is_changed else finding


def _lies_in_a_header(report: Report, unit: Unit) -> bool:
    """A fault that is whole inside a header's helper is reported there, not at each caller."""
    evidence = [place for place, _ in report.causes if isinstance(place, Site)]
    at_home = isinstance(report.at, Span) or unit.owns(report.at)
    return bool(evidence) and not at_home and not any(map(unit.owns, evidence))


def _spans(place: Place) -> tuple[Span, ...]:
    return (place.span, *place.calls) if isinstance(place, Site) else (place,)


def _placed(rule: Rule, report: Report, anchor: Span, unit: Unit) -> Finding:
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
    at = anchor.location(report.label)
    definition = _definition(report, labelled, unit)
    defined = f"{definition.path} {' '.join(tokens(definition.text))}" if definition else ""
    if report.key is not None:
        idiom = f"key {report.key}"
    elif definition and definition.path != at.path:
        idiom = defined
    else:
        idiom = " ".join(shape(tokens(at.text)))
    return Finding(
        rule.id,
        report.severity or rule.severity,
        report.title,
        report.message,
        report.hint,
        at,
        name if report.key is None else report.key,
        causes=tuple(causes[:_MOST_CAUSES]),
        fix=tuple(edits) if len({edit.path for edit in edits}) == 1 else (),
        function=name,
        effect=effect,
        releases=report.releases,
        assumes=rule.assumes,
        compiler_says=rule.compiler_says,
        emulation_shows=rule.emulation_shows and effect is not Effect.BUILD_ERROR,
        rewrite=rule.rewrite,
        common_cause=report.common or (defined if report.key else ""),
        definition=definition if report.key or report.common else None,
        idiom=idiom,
    )


def _definition(report: Report, labels: dict[Span, str], unit: Unit) -> Location | None:
    """The first cause that other functions can share: in a header, or outside any function."""
    for place, label in report.causes:
        span = place.spelled if isinstance(place, Site) else place
        is_local = span and span.file is unit.file and unit.view.function_at(span.start)
        if span and span.file.path and not is_local:
            return span.location(labels.get(span, label))
    return None


def _demoted(finding: Finding, reason: str) -> Finding:
    if finding.severity is Severity.NOTE:
        return finding
    message = f"{finding.message} {reason}"
    return replace(finding, severity=Severity.NOTE, message=message, fix=(), demoted=reason)
