"""What an emulated command showed."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from waveport.results import Reproduced, Status

Lines = dict[str, set[int]]  # by path, from the top of the project
RunStatus = Literal["passed", "failed", "inconclusive"]

ENDED_ABRUPTLY = "It ended abruptly, and the command hides its status."


class Verdict(StrEnum):
    PASSED = "passed"
    FAILS_ON_AMD = "fails-on-amd"  # it passes at wave 32 only
    FAILS_ON_NVIDIA = "fails-on-nvidia"  # it passes at wave 64 only
    FAILS_EVERYWHERE = "fails-everywhere"  # at each width that was run
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, order=True)
class Kernel:
    name: str
    path: str  # from the top of the project
    line: int


@dataclass(frozen=True)
class Test:
    """One of pytest or CTest, or else a program that the command started."""

    name: str
    status: Status  # an error: it ran out of time
    message: str = ""
    kernels: tuple[Kernel, ...] = ()
    not_emulated: bool = False  # why it was skipped
    lines_run: Lines = field(default_factory=dict, compare=False)  # known only where it failed
    lines_not_run: Lines = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Run:
    wave: int
    status: RunStatus
    reason: str = ""  # why it did not pass
    kernels: tuple[Kernel, ...] = ()
    tests: tuple[Test, ...] = ()
    warnings: tuple[str, ...] = ()
    compiled: int = 0  # sources that the cache did not hold
    output: str = ""
    not_emulated: bool = False  # why it is inconclusive
    has_framework: bool = False  # pytest or CTest named its tests

    @property
    def kernel_names(self) -> list[str]:
        return sorted({kernel.name for kernel in self.kernels})

    def tests_that(self, status: Status) -> list[Test]:
        return [test for test in self.tests if test.status is status]


@dataclass(frozen=True)
class Emulation:
    runs: tuple[Run, ...]
    reproduced: tuple[Reproduced, ...] = ()
    unreached: tuple[Kernel, ...] = ()  # changed since `base`, or any; from the command's folder
    base: str | None = None

    def at(self, wave: int) -> Run | None:
        return next((run for run in self.runs if run.wave == wave), None)

    @property
    def verdict(self) -> Verdict:
        statuses = [run.status for run in self.runs]
        if "inconclusive" in statuses:
            return Verdict.INCONCLUSIVE
        failed = [run.wave for run in self.runs if run.status == "failed"]
        if not failed:
            return Verdict.PASSED
        if len(failed) == len(self.runs):
            return Verdict.FAILS_EVERYWHERE
        return Verdict.FAILS_ON_AMD if failed == [64] else Verdict.FAILS_ON_NVIDIA

    @property
    def reason(self) -> str:
        """Why it did not pass."""
        waves: dict[str, list[str]] = {}
        for run in self.runs:
            if run.status != "passed":
                waves.setdefault(run.reason, []).append(str(run.wave))
        return " ".join(
            f"At wave {' and '.join(each)}, {why[:1].lower()}{why[1:]}"
            for why, each in waves.items()
        )

    @property
    def fail_only_at_64(self) -> list[Test]:
        """The tests that pass at wave 32 and fail at wave 64, as they were at wave 64."""
        narrow, wide = self.at(32), self.at(64)
        if not (narrow and wide):
            return []
        before = {test.name: test.status for test in narrow.tests}
        unseen = Status.PASSED if narrow.status == "passed" else None
        failed = wide.tests_that(Status.FAILED)
        return [test for test in failed if before.get(test.name, unseen) is Status.PASSED]
