"""Gives each kernel a verdict from drafted checks. A guess never blames the author."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from waveport.cache import cache_folder
from waveport.checks.infer.bench import Place
from waveport.checks.infer.kernels import Kernel, home_of
from waveport.checks.infer.plans import Plan, Planner, Way
from waveport.checks.infer.verdicts import PlanTrial, Subject, Verdict
from waveport.checks.reproduced import Coverage, as_reproduced
from waveport.checks.sources import Checkout
from waveport.cpp.limits import UnanalysableError
from waveport.results import Inferred

log = logging.getLogger(__name__)

_MOST_REPRODUCED = 10


class _Judged(NamedTuple):
    own: Inferred
    launcher: tuple[str, int] | None = None  # one that also starts other kernels
    together: Inferred | None = None  # what differs through that launcher


def infer(
    head: Checkout,
    kernels: Iterable[Kernel],
    base: Checkout | None = None,
    base_paths: Mapping[str, str] = MappingProxyType({}),
    prefix: tuple[str, ...] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[Inferred, ...]:
    """Compares each kernel's AMD targets with wave 32, and `head` with `base`, in emulation.

    Paths are those of the trees. `base_paths` gives a file's path in `base`, where it has another.
    """
    judged = []
    for kernel in kernels:
        progress(f"Inferring a check for {kernel.name}")
        with tempfile.TemporaryDirectory(prefix="waveport-") as folder:
            place = Place(head, Path(folder), cache_folder(Path(folder)), prefix)
            before = replace(place, checkout=base) if base else None
            try:
                judged.append(_judged(kernel, place, before, base_paths))
            except (UnanalysableError, RecursionError) as error:
                judged.append(_undrafted(kernel, f"reading it stopped: {error}"))
            except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
                log.exception("inferring failed on %r", kernel.name)
                judged.append(_undrafted(kernel, f"waveport has a bug ({type(error).__name__})"))
        head.project.release(kernel.path)
    return tuple(_with_launchers_blamed(judged))


def _with_launchers_blamed(judged: list[_Judged]) -> Iterator[Inferred]:
    """Where a launcher differs and none of its kernels does alone, the first stands for it."""
    explained = {launcher for own, launcher, _ in judged if own.against == "wave"}
    for own, launcher, together in judged:
        if together and launcher not in explained:
            explained.add(launcher)
            yield together
        else:
            yield own


def _undrafted(kernel: Kernel, cause: str) -> _Judged:
    reason = f"No check could be drafted: {cause}."
    return _Judged(
        Inferred(
            kernel=kernel.name,
            path=kernel.path,
            line=kernel.line,
            status="inconclusive",
            reason=reason,
        )
    )


def _judged(
    kernel: Kernel, place: Place, base: Place | None, base_paths: Mapping[str, str]
) -> _Judged:
    if (home := home_of(place.checkout.project, kernel)) is None:
        return _undrafted(kernel, "its file cannot be read")
    subject, planner = Subject(kernel, home, place, base, base_paths), Planner(home)
    verdicts: list[Verdict] = []
    launcher = together = None
    for plan in planner.plans():
        verdict = replace(_verdict_of(subject, plan), plan=plan)
        if plan.launcher and plan.shares_launcher:
            launcher = plan.launcher.span.file.path, plan.launcher.span.start
            if verdict.against == "wave" and not verdict.is_firm:  # another kernel may be the cause
                together = _record(subject, verdict)
                continue
        # What stops two different launches alike lies in the kernel or its file.
        is_stuck = not verdict.has_run and any(each.reason == verdict.reason for each in verdicts)
        verdicts.append(verdict)
        if is_stuck or subject.is_too_slow or _settles(subject, verdict, plan):
            break
    own = (
        _record(subject, _standing(verdicts))
        if verdicts
        else _undrafted(kernel, planner.refusal).own
    )
    return _Judged(own, launcher, together)


def _verdict_of(subject: Subject, plan: Plan) -> Verdict:
    verdict = PlanTrial(subject, plan).verdict()
    home = subject.home
    may_be_amds = not verdict.has_run or home.device.chosen_per_vendor(home.function.span)
    if verdict.has_control or not may_be_amds or not subject.radeon:
        return verdict
    other = PlanTrial(subject, plan, subject.radeon).verdict()
    return other if other.has_control else verdict


def _settles(subject: Subject, verdict: Verdict, plan: Plan) -> bool:
    if verdict.status == "same":  # a finding may hold for other arguments of its template
        has_others = subject.home.function.template and plan.way is not Way.GUESSED
        return not (has_others and subject.findings)
    if verdict.is_excused:
        return plan.way is not Way.GUESSED and not plan.shares_launcher
    return verdict.status == "differs" and verdict.is_firm


def _standing(verdicts: list[Verdict]) -> Verdict:
    """A guess that agrees excuses one that differs, and does not show the kernel to be sound."""
    best = min(verdicts, key=_weight)
    if best.status != "same" or not best.is_guess:
        return best
    for each in verdicts:
        if each.is_excused:
            return each
        if each.against == "wave":
            reason = f"{each.reason} That need not be a fault: it agrees with a smaller block."
            return Verdict("inconclusive", reason, plan=each.plan, case=each.case)
    return best


def _weight(verdict: Verdict) -> int:
    """The lowest one stands."""
    if verdict.status == "differs":
        return 0 if verdict.is_firm else 4
    if verdict.status == "same":
        return 3 if verdict.is_guess else 1
    if verdict.is_excused:
        return 5 if verdict.is_guess else 2
    return 6 if verdict.has_run else 7


def _record(subject: Subject, verdict: Verdict) -> Inferred:
    kernel, top = subject.kernel, subject.place.checkout.top
    coverage = Coverage.logged(verdict.events, subject.project, top)
    findings = subject.findings if verdict.events else []
    shown = [each for each in findings if each.emulation_shows and coverage.reaches(each)]
    return Inferred(
        kernel=kernel.name,
        path=kernel.path,
        line=kernel.line,
        status=verdict.status,
        reason=verdict.reason,
        against=verdict.against,
        blames=verdict.blames,
        launch=verdict.plan.text if verdict.plan else "",
        case=verdict.case,
        reproduced=tuple(
            as_reproduced(each, top, verdict.case, verdict.reason)
            for each in shown[:_MOST_REPRODUCED]
        ),
    )
