"""What reading one function, with the helpers that it calls, has shown. Rules query this."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, SharedArray, Split, Test, Value
from waveport.cpp.outline import Function
from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.findings import Edit

Guards = tuple[Test, ...]

_SPELLINGS_OF_32 = frozenset({"31", "31u", "32", "32u", "0x1f", "0x1F"})


class Argument(NamedTuple):
    value: Value
    site: Site


@dataclass(frozen=True)
class Call:
    """A call of a lane intrinsic or of the runtime."""

    name: str
    site: Site
    name_site: Site
    arguments: tuple[Argument, ...]
    guards: Guards

    @property
    def mask(self) -> Argument | None:
        takes_mask = self.name.endswith("_sync") or self.name == "__syncwarp"
        return self.arguments[0] if takes_mask and self.arguments else None

    @property
    def kernel(self) -> Argument | None:
        """Of a runtime call that is given one."""
        position = 1 if self.name.endswith("FuncGetAttributes") else 0
        return self.arguments[position] if position < len(self.arguments) else None

    @property
    def operands(self) -> tuple[Argument, ...]:
        return self.arguments[1:] if self.mask else self.arguments


@dataclass(frozen=True)
class Narrowing:
    """A lane mask is cut to 32 bits."""

    how: Literal["stored", "passed", "shifted"]
    name: str  # the variable, type or function that has only 32 bits
    site: Site
    mask: Value
    guards: Guards
    widening: Edit | None


@dataclass(frozen=True)
class Store:
    """A write to memory that other threads can see."""

    name: str
    site: Site
    address: Value
    value: Value
    guards: Guards
    barriers_before: int


@dataclass(frozen=True)
class Access:
    array: SharedArray
    site: Site
    indexes: tuple[Value, ...]
    guards: Guards
    writes: bool
    address_taken: bool


@dataclass(frozen=True)
class Stride:
    """`for (i = start; …; i += step)`"""

    site: Site
    start: Value
    step: Value
    accumulates: bool


@dataclass(frozen=True)
class Mix:
    """One index is built from two widths."""

    site: Site
    split: Split
    other: Value


@dataclass(frozen=True)
class Spin:
    """A loop with no retry limit that waits for memory to change."""

    site: Site
    acquires: str | None  # the atomic with which it takes a lock
    flags: frozenset[str]
    guards: Guards
    barriers_before: int


@dataclass(frozen=True)
class ConstantUse:
    """A place where the compiler needs a constant expression."""

    context: str
    site: Site
    value: Value


@dataclass(frozen=True)
class Launch:
    kernel: str
    site: Site
    grid: Argument
    block: Argument
    shared_bytes: Argument | None
    template_arguments: tuple[Value, ...]

    @property
    def block_shape(self) -> tuple[Value, ...]:
        return self.block.value.parts or (self.block.value,)

    @property
    def threads(self) -> int | None:
        total = 1
        for part in self.block_shape:
            if part.number is None:
                return None
            total *= part.number
        return total


@dataclass
class Trace:
    function: Function | None  # None for a file-level declaration or a macro's body
    launched_as: tuple[Launch, ...] = ()
    splits: dict[Split, None] = field(default_factory=dict)
    split_names: dict[Split, str] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    narrowings: list[Narrowing] = field(default_factory=list)
    stores: list[Store] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    arrays: list[SharedArray] = field(default_factory=list)
    strides: list[Stride] = field(default_factory=list)
    mixes: list[Mix] = field(default_factory=list)
    warp_offsets: list[Mix] = field(default_factory=list)  # `block * warps + warp`
    spins: list[Spin] = field(default_factory=list)
    comparisons: list[Test] = field(default_factory=list)
    assertions: dict[Site, tuple[Test, bool]] = field(default_factory=dict)  # True: on every path
    halvings: list[Test] = field(default_factory=list)  # the conditions of loops that halve
    constant_uses: list[ConstantUse] = field(default_factory=list)
    launches: list[Launch] = field(default_factory=list)
    wave_wide_types: list[tuple[str, Site]] = field(default_factory=list)
    dead: list[Span] = field(default_factory=list)  # arms of an `if` that AMD does not take
    expanded_macros: set[str] = field(default_factory=set)
    handles_halves: bool = False  # it tells the two halves of a wave apart on purpose
    halved_masks: set[Site] = field(default_factory=set)  # ballots whose halves it separates
    masks_escape: bool = False  # a mask goes where a wider type could change the meaning

    def splits_of(self, width: int, *roles: Role) -> list[Split]:
        wanted = roles or (Role.LANE, Role.WARP)
        return [split for split in self.splits if split.width == width and split.role in wanted]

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
