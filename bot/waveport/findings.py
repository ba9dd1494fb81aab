"""What the scanner says about source code, free of any output format."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from itertools import pairwise


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return list(Severity).index(self)

    def reaches(self, threshold: "Severity") -> bool:
        return self.rank <= threshold.rank


class Effect(StrEnum):
    """What a fault does on AMD."""

    BUILD_ERROR = "build-error"
    WRONG_RESULT = "wrong-result"
    RUN_TIME_FAILURE = "run-time-failure"  # a launch is refused, or the kernel traps
    HANG = "hang"
    SLOW = "slow"


class CompilerWarning(StrEnum):
    """A warning of clang that means a wrong result."""

    HOST_MIN_MAX = "narrowing-min-max"
    TRUNCATED_MASK = "truncated-mask"
    UNSET_SHUFFLE = "unset-shuffle"


class Assumption(Enum):
    """What faulty code takes for granted, where a port can make it true or must know of it."""

    WARP_OF_32 = auto()  # in how it shares out work and data
    DECLARED_WARP_OF_32 = auto()  # in a constant or an assertion, which warps of 32 make true
    MASK_OF_32_BITS = auto()
    MASK_ARGUMENT = auto()  # that a shuffle or a vote without `_sync` takes one
    CONSTANT_WIDTH = auto()
    CUDA_NAMES = auto()
    CUDA_MACROS = auto()  # that `__CUDA_ARCH__` or CUDA's version is defined
    BLOCKS_PER_SM = auto()  # as a launch bound's meaning; only a `.cu` file shows that it was meant

    @property
    def needs_32_lanes(self) -> bool:
        """Whether it holds on a Radeon, and fails only on a wave of 64."""
        return self in (Assumption.WARP_OF_32, Assumption.DECLARED_WARP_OF_32)

    @property
    def is_about_wave_width(self) -> bool:
        return self.needs_32_lanes or self in (
            Assumption.MASK_OF_32_BITS,
            Assumption.MASK_ARGUMENT,
            Assumption.CONSTANT_WIDTH,
        )


@dataclass(frozen=True, order=True)
class Location:
    """A stretch of a file. Lines and columns count from 1; `end_column` is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str  # the whole lines, as written, without their last line end
    label: str = ""  # what stands here, in a few words


@dataclass(frozen=True, order=True)
class Edit:
    """Replaces bytes `start` to `end` of a file. `text` is ASCII or the file's own, as Latin-1."""

    path: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Finding:
    """One place where a fault shows. Texts are Markdown whose only markup is code spans."""

    rule: str
    severity: Severity
    title: str  # the consequence, in one line
    message: str  # why, in the user's own names
    hint: str  # the fix in words
    at: Location  # the effect
    cause_key: str  # findings of one rule and key have one cause; holds no path or line number
    causes: tuple[Location, ...] = ()
    repeats: tuple[Location, ...] = ()  # other effects of the same cause, once grouped
    fix: tuple[Edit, ...] = ()  # all or nothing; empty where no edit is safe
    function: str = ""  # the function that holds `at`
    effect: Effect = Effect.WRONG_RESULT
    assumes: Assumption | None = None
    compiler_says: str = ""  # a pattern for the error that bears it out; empty if there is none
    emulation_shows: bool = False
    rewrite: str = ""  # why no small edit mends it, if that is so
    demoted: str = ""  # why it is only a note, where its rule said more

    @property
    def about_wave_width(self) -> bool:
        return self.assumes is not None and self.assumes.is_about_wave_width

    @property
    def related(self) -> tuple[Location, ...]:
        return self.causes + self.repeats


@dataclass(frozen=True, order=True)
class Skipped:
    path: str
    reason: str
    unfinished: bool = False  # the file is not to blame: waveport failed, or ran out of time


def worst_first(finding: Finding) -> tuple[int, Location, str]:
    return finding.severity.rank, finding.at, finding.rule


def group_by_cause(findings: Iterable[Finding]) -> list[Finding]:
    """One finding per cause and file, led by its worst and earliest effect."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in sorted(findings, key=worst_first):
        groups.setdefault((finding.rule, finding.at.path, finding.cause_key), []).append(finding)
    return [
        replace(
            first,
            repeats=tuple(dict.fromkeys(other.at for other in rest if other.at != first.at)),
            fix=_joint_fix([first, *rest]),
        )
        for first, *rest in groups.values()
    ]


def _joint_fix(findings: list[Finding]) -> tuple[Edit, ...]:
    """A fix that mends only some effects of a cause would look complete, so none is offered."""
    if not all(finding.fix for finding in findings):
        return ()
    edits = sorted({edit for finding in findings for edit in finding.fix})
    return () if edits_overlap(edits) else tuple(edits)


def edits_overlap(edits: Iterable[Edit]) -> bool:
    ordered = sorted(set(edits))
    return any(
        first.path == second.path and (second.start < first.end or second.start == first.start)
        for first, second in pairwise(ordered)
    )


def apply_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Applies edits of one file that do not overlap. Every other byte stays."""
    pieces: list[bytes] = []
    position = 0
    for edit in sorted(set(edits)):
        pieces += content[position : edit.start], edit.text.encode("latin-1")
        position = edit.end
    return b"".join([*pieces, content[position:]])
