"""The events of one function and the helpers that it calls, and the questions that rules share."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar, cast

from waveport.analysis import lanes
from waveport.analysis.events import (
    Access,
    Call,
    Conversion,
    Event,
    Grouping,
    Launch,
    Loop,
    Operation,
    Stride,
    Test,
)
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Split
from waveport.cpp.functions import Function
from waveport.cpp.text import Span
from waveport.lazy import lazy
from waveport.vendors.vocabulary import BALLOTS, BARRIERS

EventT = TypeVar("EventT", bound=Event)

_SPELLINGS_OF_32 = frozenset({"31", "31u", "32", "32u", "0x1f", "0x1F"})


@dataclass(eq=False)
class Trace:
    function: Function | None  # None for a file-level declaration or a macro's body
    events: list[Event]
    dead: list[Span]  # arms of an `if` that AMD does not take
    expanded_macros: set[str]
    launched_as: tuple[Launch, ...] = ()
    is_instance: bool = False  # it holds for the template arguments of `launched_as` alone

    @lazy
    def _by_kind(self) -> dict[type, list[Event]]:
        kinds = defaultdict(list)
        for event in self.events:
            kinds[type(event)].append(event)
        return kinds

    def all(self, kind: type[EventT]) -> list[EventT]:
        """In the order in which they happen."""
        return cast(list[EventT], self._by_kind[kind])

    def between(self, kind: type[EventT], start: int, end: int) -> list[EventT]:
        return [event for event in self.events[start:end] if isinstance(event, kind)]

    def has_barrier_between(self, one: int, other: int) -> bool:
        return any(call.name in BARRIERS for call in self.between(Call, *sorted((one, other))))

    @lazy
    def stores(self) -> list[Access]:
        return [access for access in self.all(Access) if access.writes]

    @lazy
    def has_masks(self) -> bool:
        values = [each.value for each in self.all(Conversion)]
        values += [each.result for each in self.all(Operation)]
        is_voted = any(call.name in BALLOTS for call in self.all(Call))
        return is_voted or any(value.role is Role.MASK for value in values)

    @lazy
    def array_accesses(self) -> list[Access]:
        """Subscripts of a shared array, or of a helper's parameter, which usually is one."""
        return [
            access
            for access in self.all(Access)
            if access.indexes and access.base.memory and access.base.term == 0
            if access.base.memory.space in ("shared", "unknown")
            if access.base.type.name == access.base.memory.type.name
        ]

    @property
    def strides(self) -> Iterator[tuple[Loop, Stride]]:
        return ((loop, stride) for loop in self.all(Loop) for stride in loop.strides)

    @lazy
    def splits(self) -> list[Split]:
        padding = {
            each.right.value.split
            for each in self.all(Operation)
            if lanes.is_bank_padding(each.symbol, each.left.value, each.right.value)
        }
        formed = dict.fromkeys(grouping.split for grouping in self.all(Grouping))
        return [split for split in formed if split not in padding]

    def splits_of(self, width: int) -> list[Split]:
        return [split for split in self.splits if split.width == width]

    @lazy
    def handles_halves(self) -> bool:
        """It tells the two halves of a wave apart on purpose."""
        for each in self.all(Operation):
            index, by = each.left.value, each.right.value
            if index.role in lanes.INDEXES and each.symbol in "&^" and by.number in _HALF_BITS:
                return True
            if index.is_a(Role.LANE, WIDE_WAVE) and lanes.width_of(each.symbol, by) == LOGICAL_WARP:
                return True
        return any(
            test.right.number == LOGICAL_WARP
            or (test.right.number == 31 and test.symbol[0] in "<>")
            for test in self.all(Test)
            if test.left.is_a(Role.LANE, WIDE_WAVE)
        )

    @property
    def logical_warps(self) -> list[Split]:
        """The evidence that the code forms groups of 32, and no wider ones."""
        if self.splits_of(WIDE_WAVE) or self.handles_halves or self.fits_half_a_wave:
            return []
        return self.splits_of(LOGICAL_WARP)

    @property
    def spells_32(self) -> bool:
        """A literal that may stand for the width would have to change with any other edit."""
        return self.function is not None and not self.function.words.isdisjoint(_SPELLINGS_OF_32)

    @property
    def fits_half_a_wave(self) -> bool:
        """Every launch has at most 32 threads a block, so lanes 32 to 63 never run."""
        sizes = [launch.threads for launch in self.launched_as]
        return bool(sizes) and all(size is not None and size <= LOGICAL_WARP for size in sizes)


_HALF_BITS = (LOGICAL_WARP, ~31, 2**32 - LOGICAL_WARP)
