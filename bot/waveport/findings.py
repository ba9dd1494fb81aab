"""What the scanner says about source code, free of any output format."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from itertools import chain, pairwise

COPIES_OF_AN_IDIOM = 5  # fewer are worth a comment each, with a suggestion of its own

Release = tuple[int, int]  # of ROCm


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return _RANKS[self]

    def reaches(self, threshold: "Severity") -> bool:
        return self.rank <= threshold.rank


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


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
    ONE_WIDTH = auto()  # that host and device code, or all AMD GPUs, see the same one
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
            Assumption.ONE_WIDTH,
        )


@dataclass(frozen=True)
class Releases:
    """The ROCm releases that have a fault."""

    since: Release | None = None
    before: Release | None = None

    def __contains__(self, release: Release) -> bool:
        is_too_old = self.since is not None and release < self.since
        return not is_too_old and (self.before is None or release < self.before)


EVERY_RELEASE = Releases()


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

    @property
    def only_adds_lines(self) -> bool:
        return self.start == self.end and self.text.endswith("\n")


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
    fix: tuple[Edit, ...] = ()  # of one file; all or nothing; empty where no edit is safe
    function: str = ""  # the function that holds `at`
    effect: Effect = Effect.WRONG_RESULT
    assumes: Assumption | None = None
    releases: Releases = EVERY_RELEASE
    compiler_says: str = ""  # a pattern for the error that bears it out; empty if there is none
    emulation_shows: bool = False
    rewrite: str = ""  # why no small edit mends it, if that is so
    # Across functions and files. Neither key holds a line number.
    common_cause: str = ""  # findings of one rule that share this have one cause
    definition: Location | None = None  # that cause, if it is a macro or a constant
    idiom: str = ""  # what they share with copies of the same habit
    others: tuple["Finding", ...] = ()  # those that it speaks for, once merged, with their fixes
    demoted: str = ""  # why it is only a note, where its rule said more

    @property
    def about_wave_width(self) -> bool:
        return self.assumes is not None and self.assumes.is_about_wave_width

    @property
    def related(self) -> tuple[Location, ...]:
        return self.causes + self.repeats

    @property
    def parts(self) -> tuple["Finding", ...]:
        return self, *self.others

    @property
    def whole_fix(self) -> tuple[Edit, ...]:
        """For every place that it lists, or nothing."""
        return _joint_fix(self.parts)

    @property
    def is_fixable(self) -> bool:
        return bool(self.whole_fix) and self.severity is not Severity.NOTE

    def seen_from(self, anchor: Location) -> "Finding":
        """With every other place as a related one."""
        if anchor == self.at:
            return self
        causes = tuple(cause for cause in self.causes if cause != anchor)
        repeats = tuple(at for at in (self.at, *self.repeats) if at != anchor)
        return replace(self, at=anchor, causes=causes, repeats=repeats)


@dataclass(frozen=True, order=True)
class Skipped:
    path: str
    reason: str
    unfinished: bool = False  # the file is not to blame: waveport failed, or ran out of time
    crowded_out: bool = False  # nothing is wrong with it, but others have taken its place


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


def of_one_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Sorts what `group_by_cause` gave into the sets that deserve one comment each."""
    causes: dict[Hashable, list[Finding]] = {}
    for index, finding in enumerate(findings):
        is_common = finding.common_cause and finding.severity is not Severity.NOTE
        key = (finding.rule, finding.common_cause) if is_common else index
        causes.setdefault(key, []).append(finding)
    for same in causes.values():  # one that stands where the others point leads them
        pointed_at = {(at.path, at.line) for each in same if (at := each.definition)}
        same.sort(key=lambda each: (each.at.path, each.at.line) not in pointed_at)
    idioms: dict[Hashable, list[list[Finding]]] = {}
    for index, same in enumerate(causes.values()):
        first = same[0]
        is_habit = first.idiom and first.severity is not Severity.NOTE
        idioms.setdefault((first.rule, first.idiom) if is_habit else index, []).append(same)
    sets = []
    for copies in idioms.values():
        sets += [[*chain(*copies)]] if len(copies) >= COPIES_OF_AN_IDIOM else copies
    return sets


def merged(lead: Finding, others: Sequence[Finding]) -> Finding:
    joint = _joint_fix([lead, *others])
    places = (at for other in others for at in (other.at, *other.repeats))
    return replace(
        lead,
        severity=min((each.severity for each in (lead, *others)), key=lambda level: level.rank),
        repeats=tuple(at for at in dict.fromkeys([*lead.repeats, *places]) if at != lead.at),
        fix=joint if len({edit.path for edit in joint}) == 1 else lead.fix,
        others=(*lead.others, *(part for other in others for part in other.parts)),
    )


def shared_definition(findings: Sequence[Finding]) -> Location | None:
    """The one macro or constant that is at fault in several files."""
    definitions = {finding.definition for finding in findings}
    is_shared = len(definitions) == 1 and len({finding.at.path for finding in findings}) > 1
    return definitions.pop() if is_shared else None


def group_across_files(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause in the project."""
    return [
        merged(same[0], same[1:]).seen_from(shared_definition(same) or same[0].at)
        for same in of_one_cause(group_by_cause(findings))
    ]


def _joint_fix(findings: Sequence[Finding]) -> tuple[Edit, ...]:
    """A fix that mends only some effects of a cause would look complete, so none is offered."""
    if not all(finding.fix for finding in findings):
        return ()
    edits = sorted({edit for finding in findings for edit in finding.fix})
    return () if edits_overlap(edits) else tuple(edits)


def edits_overlap(edits: Iterable[Edit]) -> bool:
    ordered = sorted(set(edits))
    return any(
        second.start < first.end or second.start == first.start
        for first, second in pairwise(ordered)
        if first.path == second.path and not (first.only_adds_lines and second.only_adds_lines)
    )


def apply_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Applies edits of one file that do not overlap. Every other byte stays."""
    pieces: list[bytes] = []
    position = 0
    for edit in sorted(set(edits)):
        pieces += content[position : edit.start], edit.text.encode("latin-1")
        position = edit.end
    return b"".join([*pieces, content[position:]])
