"""What one step of the gate found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from waveport.build.diagnostics import Diagnostic


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not-run"  # also where only a part was: that is no pass


@dataclass(frozen=True)
class Evidence:
    outcome: Outcome
    detail: str  # sentences: what was checked, and what was not
    errors: tuple[Diagnostic, ...] = ()
    is_whole: bool = True  # False where tests passed, and some kernel was not compared
    only_unlinked: bool = False  # all of it compiled, and a library is not here
    untried: frozenset[str] = frozenset()  # sources that could not be built, for want of something

    @staticmethod
    def of_all(parts: Iterable["Evidence"]) -> "Evidence":
        parts = list(parts)
        outcomes = {part.outcome for part in parts} or {Outcome.NOT_RUN}
        outcome = next(
            o for o in (Outcome.FAILED, Outcome.NOT_RUN, Outcome.PASSED) if o in outcomes
        )
        detail = (
            " ".join(dict.fromkeys(part.detail for part in parts)) or "There is no source to build."
        )
        errors = tuple(error for part in parts for error in part.errors)
        unlinked = {part.only_unlinked for part in parts if part.outcome is not Outcome.PASSED}
        untried = frozenset().union(*(part.untried for part in parts))
        return Evidence(outcome, detail, errors, only_unlinked=unlinked == {True}, untried=untried)


def not_run(reason: str) -> Evidence:
    return Evidence(Outcome.NOT_RUN, reason)


@dataclass(frozen=True)
class Verified:
    amd_build: Evidence
    nvidia_build: Evidence
    emulation: Evidence

    @staticmethod
    def not_at_all(reason: str) -> "Verified":
        return Verified(*[not_run(reason)] * 3)

    @staticmethod
    def of_all(parts: Sequence["Verified"]) -> "Verified":
        return Verified(
            Evidence.of_all(part.amd_build for part in parts),
            Evidence.of_all(part.nvidia_build for part in parts),
            Evidence.of_all(part.emulation for part in parts),
        )


def listed(paths: Iterable[str]) -> str:
    first, *rest = paths
    if len(rest) > 2:
        return f"{first}, {rest[0]} and {len(rest) - 1:,} more"
    return " and ".join(filter(None, (", ".join([first, *rest[:-1]]), *rest[-1:])))
