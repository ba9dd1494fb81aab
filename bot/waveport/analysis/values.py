"""What is known of an expression's value: its number, its role among lanes, where it came from."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.vendors.vocabulary import names_wave_width

LOGICAL_WARP = 32
WIDE_WAVE = 64


class Role(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and slow

    THREAD = auto()  # rises by one from each lane to the next
    LANE = auto()  # thread % width
    WARP = auto()  # thread / width
    COUNT = auto()  # block size / width
    WARP_START = auto()  # warp * a constant
    BLOCK_SIZE = auto()
    MASK = auto()  # one bit per lane
    KERNEL = auto()
    CAPABILITY = auto()  # a device's compute capability


class Taint(Enum):
    __hash__ = object.__hash__

    PER_THREAD = auto()
    PER_BLOCK = auto()
    FROM_SHARED = auto()
    VOLATILE_READ = auto()
    TIMES_32 = auto()  # a count of something, multiplied by 32
    UNSEEN_SHUFFLES = auto()  # it went through a helper that we did not read


@dataclass(frozen=True, eq=False)
class Split:
    """A division of threads into groups, and the lane, warp or count that it gives."""

    role: Role
    width: int
    by_hardware: bool
    site: Site
    constant: Span | None = None  # where the width is defined, if it has a name
    total: int | None = None  # for a count: the number of threads that it divides


@dataclass(frozen=True, eq=False)
class Exchange:
    """The value went through a shuffle."""

    site: Site
    distances: frozenset[int] | None  # None: not known, or not a relative shuffle
    of_shared: bool  # it combines what came from shared memory: a block reduction's second stage
    start: Span | None = None  # the loop that steps the distance


@dataclass(frozen=True, eq=False)
class Vote:
    """The value is, or comes from, the result of a vote over the whole wave."""

    name: str
    site: Site
    low_lanes_only: bool


@dataclass(frozen=True)
class HardwareWidth:
    span: Span


@dataclass(frozen=True)
class RunTimeWidth:
    """The hardware width, in a form that is no constant expression."""

    name: str
    span: Span


@dataclass(frozen=True)
class HostWidth:
    """A width that is 32 here in the host pass and 64 in the device pass."""

    name: str
    span: Span


Mark = Taint | Split | Exchange | Vote | HardwareWidth | RunTimeWidth | HostWidth
MarkT = TypeVar("MarkT", Split, Exchange, Vote, HardwareWidth, RunTimeWidth, HostWidth)
NO_MARKS: frozenset[Mark] = frozenset()


@dataclass(eq=False)
class SharedArray:
    name: str
    site: Site
    element_bytes: int | None
    extents: tuple[int | None, ...]
    last_extent: Site | None
    mentions: int = 0  # how often its name is used at all

    @property
    def bytes(self) -> int | None:
        total = self.element_bytes
        for extent in self.extents:
            total = None if total is None or extent is None else total * extent
        return total


class Test(NamedTuple):
    """A comparison that holds."""

    symbol: str
    left: "Value"
    right: "Value"
    subject: str  # the left side's text
    site: Site


class Value(NamedTuple):
    number: int | None = None
    bits: int | None = None
    role: Role | None = None
    taint: frozenset[Mark] = NO_MARKS  # these survive any arithmetic
    split: Split | None = None  # the one that gave it its role
    scale: int | None = None  # THREAD: its constant offset. Otherwise its factor
    options: tuple[int, ...] = ()  # every value that a loop counter takes
    most: int | None = None  # an upper clamp
    origin: Span | None = None  # where a named value is defined
    array: SharedArray | None = None
    parts: tuple["Value", ...] = ()  # of a dim3
    if_true: tuple[Test, ...] = ()
    if_false: tuple[Test, ...] = ()

    def marked(self, kind: type[MarkT]) -> list[MarkT]:
        """In source order."""
        return sorted((mark for mark in self.taint if isinstance(mark, kind)), key=_position)

    @property
    def is_hardware_width(self) -> bool:
        return self.number in (LOGICAL_WARP, WIDE_WAVE) and self.follows_hardware

    @property
    def follows_hardware(self) -> bool:
        return any(isinstance(mark, HardwareWidth) for mark in self.taint)

    def is_a(self, role: Role, width: int) -> bool:
        return self.role is role and self.split is not None and self.split.width == width

    def splits(self, role: Role, width: int) -> list[Split]:
        return [s for s in self.marked(Split) if s.role is role and s.width == width]

    def varying(self) -> "Value":
        """After an assignment that we did not follow."""
        role = self.role if self.role in (Role.THREAD, Role.MASK) else None
        return Value(bits=self.bits, role=role, taint=self.taint, array=self.array)

    def or_else(self, other: "Value") -> "Value":
        """One of the two."""
        if self is other:
            return self
        taint = self.taint | other.taint
        if (self.number, self.role, self.options) == (other.number, other.role, other.options):
            same_shape = self.parts == other.parts and self.array is other.array
            widths = {split.width for split in (self.split, other.split) if split}
            if same_shape and len(widths) <= 1:
                return self._replace(taint=taint, if_true=(), if_false=())
        mask = next((value for value in (self, other) if value.role is Role.MASK), None)
        return mask._replace(taint=taint, number=None) if mask else Value(taint=taint)


def _position(mark: Mark) -> tuple[str, int, int]:
    assert not isinstance(mark, Taint)
    if isinstance(mark, Split | Exchange | Vote):
        return mark.site.span.file.path, mark.site.span.start, mark.site.spelled.start
    return mark.span.file.path, mark.span.start, 0


UNKNOWN = Value()
ZERO = Value(0, 32)
THREAD = Value(bits=32, role=Role.THREAD, taint=frozenset({Taint.PER_THREAD}), scale=0)
BLOCK_SIZE = Value(bits=32, role=Role.BLOCK_SIZE)
UNSET_DIM3 = Value()  # known by its identity


def derived_from(values: list[Value]) -> Value:
    taint = NO_MARKS.union(*[value.taint for value in values])
    return Value(taint=taint) if taint else UNKNOWN


def unread_result(values: list[Value]) -> Value:
    """Of a helper or lambda that we did not read."""
    return Value(taint=derived_from(values).taint | {Taint.UNSEEN_SHUFFLES})


def reach(value: Value) -> int | None:
    """Over how many lanes a ladder of shuffles has combined `value`: 32, 64, or None."""
    distances: set[int] = set()
    for exchange in value.marked(Exchange):
        if exchange.distances is None or exchange.of_shared:
            return None
        distances |= exchange.distances
    if not distances >= {1, 2, 4, 8, 16} or Taint.UNSEEN_SHUFFLES in value.taint:
        return None
    return WIDE_WAVE if LOGICAL_WARP in distances else LOGICAL_WARP


def only_low_lanes(tests: tuple[Test, ...]) -> bool:
    """Whether the tests let no lane above 31 through."""
    for symbol, left, right, subject, _ in tests:
        if right.number is None:
            continue
        if left.role is None and left.number is None:  # the arm of a template that is for 32 lanes
            is_width = names_wave_width(subject) or (subject.isupper() and len(subject) <= 2)
            if is_width and (symbol, right.number) in (("==", 32), ("!=", 64), ("<", 64)):
                return True
        first_lanes = left.role is Role.THREAD or left.is_a(Role.LANE, WIDE_WAVE)
        if first_lanes and symbol in ("<", "<=") and right.number + (symbol == "<=") <= 32:
            return True
        if left.is_a(Role.WARP, LOGICAL_WARP) and symbol == "==" and right.number == 0:
            return True
    return False
