"""What is known of a value: the product of its range, lane role, affine index and taint."""

import builtins
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from waveport.analysis.ir import Lambda, Local, Name
from waveport.analysis.terms import THREAD_X, Formula, Symbol, Term, formula
from waveport.cpp import integers
from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.cpp.types import UNKNOWN_TYPE, Type, builtin, literal_type

if TYPE_CHECKING:
    from waveport.analysis.events import Frame, Guards, Test

LOGICAL_WARP = 32
WIDE_WAVE = 64
MOST_OPTIONS = 64
_MOST_JOINED = 16
_TRUTHS = {"true": 1, "false": 0}
INT, UNSIGNED, BOOL, FLOAT = map(builtin, ("int", "unsigned", "bool", "float"))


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


@dataclass(eq=False)
class Split:
    """A division of threads into groups, and the lane, warp or count that it gives."""

    role: Role
    width: int
    by_hardware: bool
    site: Site
    constant: Span | None = None  # where the width is defined, if it has a name
    total: Term | None = None  # for a count: the number of threads that it divides
    name: str = ""  # of the first variable that holds it


@dataclass(frozen=True, eq=False)
class Exchange:
    """The value went through a shuffle."""

    site: Site
    distances: frozenset[int] | None  # None: not known, or not a relative shuffle
    of_shared: bool  # it combines what came from shared memory: a block reduction's second stage
    start: Span | None = None  # the loop that steps the distance
    moves_up: bool = False  # as in a scan, whose total ends in the last lane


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
    """A width that is `number` here, in the host pass, and the other one in the device pass."""

    name: str
    span: Span  # the device's definition
    number: int
    on_device: int
    test: Span | None = None  # the condition through which it decides the value


@dataclass(frozen=True)
class VendorWidth:
    """A 64 that every AMD build gets, whatever its GPU, in the place of NVIDIA's 32."""

    name: str
    span: Span


Mark = Taint | Split | Exchange | Vote | HardwareWidth | RunTimeWidth | HostWidth | VendorWidth
MarkT = TypeVar("MarkT", bound=Mark)
NO_TAINT: frozenset[Mark] = frozenset()


class Unset(NamedTuple):
    """A variable that some paths have not set."""

    declaration: Span
    paths: tuple["Guards", ...] = ((),)  # the tests that hold on each

    def under(self, guards: "Guards") -> "Unset":
        return self._replace(paths=tuple(guards + path for path in self.paths))


class Memory(NamedTuple):
    """What a pointer points into."""

    name: str
    space: Literal["shared", "global", "private", "unknown"]
    type: Type = UNKNOWN_TYPE  # of the array or pointer
    site: Site | None = None  # its declaration
    last_extent: Site | None = None
    cell: Local | None = None  # of private memory: the variable that stands for its content


class Value(NamedTuple):
    number: int | None = None
    type: Type = UNKNOWN_TYPE
    taint: frozenset[Mark] = NO_TAINT  # survives any arithmetic
    term: Term | None = None  # of a pointer: its offset, in its memory's innermost elements
    role: Role | None = None
    split: Split | None = None  # the one that gave it its role
    scale: int | None = None  # THREAD: its constant offset. Otherwise its factor
    options: tuple[int, ...] = ()  # it is one of these
    takes_all: bool = False  # and a loop runs through every one
    examples: tuple[int, ...] = ()  # where not all are known: some that it may be
    most: int | None = None  # an upper clamp
    origin: Span | None = None  # where a named value is defined
    unset: Unset | None = None
    memory: Memory | None = None
    fields: tuple[tuple[str, "Value"], ...] = ()  # those that are known, of an object
    closure: "tuple[Lambda | Name, Frame] | None" = None  # a lambda, or a function's name
    if_true: tuple["Test", ...] = ()
    if_false: tuple["Test", ...] = ()

    @property
    def bits(self) -> int | None:
        return self.type.integer_bits

    @property
    def numbers(self) -> tuple[int, ...]:
        """All that it may be; none if that is not known."""
        return self.options if self.number is None else (self.number,)

    @property
    def candidates(self) -> tuple[int, ...]:
        """Numbers that it may be, though it may be others too."""
        return self.numbers or self.examples

    @property
    def steps(self) -> tuple[int, ...]:
        return self.options if self.takes_all else ()

    @property
    def parts(self) -> tuple["Value", ...]:
        """The x, y and z of a `dim3`; otherwise the value alone."""
        is_dim3 = self.type.name == "dim3" and len(self.fields) == 3
        return tuple(value for _, value in self.fields) if is_dim3 else (self,)

    def marked(self, kind: builtins.type[MarkT]) -> list[MarkT]:
        """In source order."""
        if not self.taint:
            return []
        return sorted([mark for mark in self.taint if isinstance(mark, kind)], key=_position)

    @property
    def is_hardware_width(self) -> bool:
        return self.number in (LOGICAL_WARP, WIDE_WAVE) and self.follows_hardware

    @property
    def follows_hardware(self) -> bool:
        return HardwareWidth in map(type, self.taint)

    @property
    def differs_by_thread(self) -> bool:
        return Taint.PER_THREAD in self.taint or any(
            isinstance(mark, Split) and mark.role is not Role.COUNT for mark in self.taint
        )

    def is_a(self, role: Role, width: int) -> bool:
        return self.role is role and self.split is not None and self.split.width == width

    def splits(self, role: Role, width: int) -> list[Split]:
        return [s for s in self.marked(Split) if s.role is role and s.width == width]

    def tainted(self, *marks: Mark) -> "Value":
        return self._replace(taint=self.taint.union(marks))

    def without(self, kind: builtins.type[MarkT]) -> "Value":
        return (
            self._replace(taint=self.taint.difference(marks))
            if (marks := self.marked(kind))
            else self
        )

    def clamped(self, size: "Value", cap: int | None) -> "Value":
        """As `size` held to `cap`. The blocks for a size of 32 bits never come near `INT_MAX`."""
        is_quotient = isinstance(size.term, Formula) and size.term.symbol in ("/", ">>")
        is_idle = is_quotient and size.bits == 32 and (cap or 0) >= 2**31 - 1
        return self._replace(most=size.most if is_idle else cap)

    def widened(self, term: Term | None = None) -> "Value":
        """After assignments that we did not follow."""
        role = self.role if self.role in (Role.THREAD, Role.MASK) else None
        return Value(None, self.type, self.taint, term, role, memory=self.memory)


def _position(mark: Mark) -> tuple[str, int, int]:
    assert not isinstance(mark, Taint)
    if isinstance(mark, Split | Exchange | Vote):
        return mark.site.span.file.path, mark.site.span.start, mark.site.spelled.start
    return mark.span.file.path, mark.span.start, 0


def constant(number: int, of_type: Type = INT) -> Value:
    return Value(number, of_type, NO_TAINT, number)


@lru_cache(maxsize=4096)
def literal(text: str) -> Value:
    """Of any literal. Only an integer or a truth value has a number."""
    number = (integers.literal(text) or (_TRUTHS.get(text),))[0]
    return Value(number, literal_type(text), NO_TAINT, number)


UNKNOWN = Value()
ZERO, ONE = constant(0), constant(1)
THREAD = Value(None, UNSIGNED, frozenset({Taint.PER_THREAD}), THREAD_X, Role.THREAD, scale=0)
UNSET = Symbol("<unset>")  # the term of a variable that nothing has set yet


def derived_from(
    values: list[Value], of_type: Type = UNKNOWN_TYPE, term: Term | None = None
) -> Value:
    taint = NO_TAINT
    for value in values:
        taint |= value.taint
    return Value(None, of_type, taint, term)


def join(one: Value, other: Value, *, uniform: bool = False) -> Value:
    """One of the two. With `uniform`, it is the same one in every thread."""
    if one is other:
        return one
    if one.term is UNSET or other.term is UNSET:
        blank, value = (one, other) if one.term is UNSET else (other, one)
        return value if uniform else value._replace(unset=_either(blank.unset, value.unset))
    taint = one.taint | other.taint
    if other.role and (other.role is Role.MASK or (uniform and _yields_to(one, other))):
        one, other = other, one
    same = one.term == other.term
    term = one.term if same else formula("?:", one.term, other.term)
    of_type = one.type if one.type.is_known else other.type
    memory = one.memory if one.memory == other.memory else None
    joined = Value(None, of_type, taint, term, unset=_either(one.unset, other.unset), memory=memory)
    if not (one.role or one.fields or one.candidates or other.candidates):
        return joined
    if one.role is other.role is Role.KERNEL:  # the first stands for all that may be launched
        return one
    if one.fields and other.fields:
        theirs = dict(other.fields)
        both = ((n, join(v, theirs[n], uniform=uniform)) for n, v in one.fields if n in theirs)
        return joined._replace(fields=tuple(both), origin=one.origin)
    widths = {value.split.width for value in (one, other) if value.split}
    over_default = uniform and one.split and not other.role and _yields_to(other, one)
    if one.role is Role.MASK or over_default or (one.role is other.role and len(widths) <= 1):
        scale = one.scale if over_default or one.scale == other.scale else None
        joined = joined._replace(role=one.role, split=one.split, scale=scale, origin=one.origin)
    if one.numbers and one.numbers == other.numbers:
        return joined._replace(number=one.number, options=one.options, takes_all=one.takes_all)
    some = tuple(sorted({*one.candidates, *other.candidates}))
    if not some or len(some) >= _MOST_JOINED:
        return joined
    are_all = one.numbers and other.numbers
    return joined._replace(options=some) if are_all else joined._replace(examples=some)


def _yields_to(value: Value, lane: Value) -> bool:
    """A default such as `lane = 0`, or `lane %= n`, takes nothing from the runs without it."""
    term = value.term
    is_part = isinstance(term, Formula) and term.symbol == "%" and term.operands[0] == lane.term
    return value.number is not None or is_part


def _either(one: Unset | None, other: Unset | None) -> Unset | None:
    if one is None or other is None or one is other:
        return one or other
    paths = one.paths + other.paths
    return one._replace(paths=paths) if len(paths) < _MOST_JOINED else None
