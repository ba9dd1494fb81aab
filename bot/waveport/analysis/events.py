"""What happens as a function is interpreted. No event belongs to any one rule."""

import re
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Literal, NamedTuple

from tree_sitter import Node

from waveport.analysis import ir
from waveport.analysis.omissions import Omitted, Ordering
from waveport.analysis.terms import Symbol
from waveport.analysis.values import Memory, Split, Value
from waveport.cpp.functions import Function
from waveport.cpp.overloads import Callee
from waveport.cpp.scopes import Scope
from waveport.cpp.syntax import Fragment, Site
from waveport.cpp.text import Span
from waveport.cpp.types import Type

_ACQUIRES = re.compile("fence|acq|seq_cst|^asm$|buffer_(inv|wbinv)", re.IGNORECASE)
_ORDERS = re.compile("^sync|__sync|barrier|fence|waitcnt|shfl|ballot|atomic", re.IGNORECASE)
_NO_ACQUIRE = re.compile("relaxed|release", re.IGNORECASE)
_WITHIN_A_BLOCK = re.compile("workgroup|wavefront")
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(eq=False, slots=True)
class Frame:
    """One activation of a function, or of an expression that stands outside any."""

    fragment: Fragment
    scope: Scope
    place: Span
    function: Function | None = None
    calls: tuple[Span, ...] = ()  # that led here, innermost first
    body: ir.Body | None = None
    result: tuple[str, str] = ("", "auto")  # the name and the type of what it returns
    omissions: list[Omitted] = field(default_factory=list)  # still ahead
    may_be_on_device: bool = False  # inside a host function's lambda that a kernel may be given
    types: dict[str, Type] = field(default_factory=dict)  # by spelling
    values: dict[str, Value] = field(default_factory=dict)  # of plain names that make no event

    def site(self, node: Node) -> Site:
        return self.fragment.site(node, self.calls)


class Operand(NamedTuple):
    value: Value
    frame: Frame
    expression: ir.Expression

    @property
    def site(self) -> Site:
        return self.frame.site(self.expression.node)


Guards = tuple["Test", ...]
Purpose = Literal["variable", "parameter", "field", "element", "result", "cast"]


@dataclass(eq=False, slots=True)
class Moment:
    frame: Frame
    node: Node
    guards: Guards  # the tests that hold
    time: int  # the number of events before it


@dataclass(eq=False, slots=True)
class Event:
    at: Moment

    @property
    def site(self) -> Site:
        return self.at.frame.site(self.at.node)

    @property
    def guards(self) -> Guards:
        return self.at.guards

    @property
    def time(self) -> int:
        return self.at.time


@dataclass(eq=False, slots=True)
class Test(Event):
    """A comparison. A `?` before its symbol marks one side of an `||`, which need not hold."""

    symbol: str
    left: Value
    right: Value  # the constant, if only one side is
    subject: ir.Expression  # the left side
    either: tuple[Guards, ...] = ()  # on the first test of an `||`: its sides, of which one holds

    @property
    def name(self) -> str:
        return ir.name_of(self.subject)

    def negated(self) -> "Test":
        symbol = _OPPOSITE[self.symbol]
        return Test(self.at, symbol, self.left, self.right, self.subject, self.either)


@dataclass(eq=False, slots=True)
class Assertion(Event):
    test: Test
    on_every_path: bool
    is_static: bool


@dataclass(eq=False, slots=True)
class Operation(Event):
    """A shift by the wave's width, or arithmetic on a lane role, which is `left` if it can be."""

    symbol: str
    left: Operand
    right: Operand
    result: Value


@dataclass(eq=False, slots=True)
class Grouping(Event):
    """A lane or a warp's index is formed."""

    split: Split


@dataclass(eq=False, slots=True)
class Conversion(Event):
    """A value is assigned, passed, returned or cast."""

    purpose: Purpose
    name: str  # of the variable, function or type
    value: Value
    type: Type
    local: ir.Local | None = None


@dataclass(eq=False, slots=True)
class Call(Event):
    """A call that is not entered: an intrinsic, the runtime, a library or a helper."""

    name: str
    arguments: tuple[Operand, ...]
    callee: ir.Expression
    owner: Value | None = None  # of a method

    @property
    def name_site(self) -> Site:
        return self.at.frame.site(self.callee.node)

    @property
    def mask(self) -> Operand | None:
        takes_mask = self.name.endswith("_sync") or self.name == "__syncwarp"
        return self.arguments[0] if takes_mask and self.arguments else None

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.arguments[1:] if self.mask else self.arguments

    @property
    def acquires(self) -> bool:
        """Whether it may make other blocks' writes visible."""
        names = [self.name, *(ir.name_of(each.expression) for each in self.arguments)]
        if self.name == "__builtin_amdgcn_fence" and self.arguments:
            file, start, end = self.arguments[-1].site.spelled
            is_local = _WITHIN_A_BLOCK.search(file.text, start, end)
            return not is_local and names[1] != "__ATOMIC_RELEASE"
        if "_atomic_" in self.name and "store" not in self.name:  # its order may be a variable
            terms = (each.value.term for each in self.arguments)
            return not any(isinstance(t, Symbol) and _NO_ACQUIRE.search(t.name) for t in terms)
        return self.name != "__threadfence_block" and any(map(_ACQUIRES.search, names))

    @property
    def orders_memory(self) -> bool:
        """Whether the compiler may have to keep loads and stores on their side of it."""
        return self.acquires or bool(_ORDERS.search(self.name))


@dataclass(eq=False, slots=True)
class Instantiation(Event):
    name: str
    arguments: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class ConstantUse(Event):
    """A place where the compiler needs a constant expression."""

    context: str
    value: Value


@dataclass(eq=False, slots=True)
class DeviceVariable(Event):
    """The built-in `warpSize` is read."""


@dataclass(eq=False, slots=True)
class Allocation(Event):
    """A `__shared__` variable."""

    memory: Memory
    bytes: int | None
    rows: Value  # its first extent


@dataclass(eq=False, slots=True)
class Access(Event):
    """A load from, or a store to, memory that other threads may see."""

    kind: Literal["read", "write", "atomic", "address"]
    name: str
    base: Value
    indexes: tuple[Value, ...]  # as written after `base`
    address: Value  # a pointer: its memory, offset, taint and the type that is accessed
    value: Value | None  # that is written
    atomic: str = ""  # the function

    @property
    def memory(self) -> Memory:
        return self.base.memory or Memory(self.name, "unknown")

    @property
    def writes(self) -> bool:
        return self.value is not None


class Stride(NamedTuple):
    """`for (i = start; …; i += step)`"""

    symbol: str
    start: Value
    step: Value
    site: Site
    limit: Test | None


@dataclass(eq=False, slots=True)
class Loop(Event):
    """Its site is its condition. Its own events are those up to `end`."""

    loop: ir.Loop
    condition: Value
    strides: list[Stride]
    end: int


@dataclass(eq=False, slots=True)
class Omission(Event):
    """NVIDIA's build orders memory here, by code that AMD's does not have."""

    ordering: Ordering
    span: Span
    definition: Span | None  # of the macro or function that AMD has in its place

    @property
    def site(self) -> Site:
        return Site(self.span, None, self.at.frame.calls)


@dataclass(eq=False, slots=True)
class Launch(Event):
    kernel: str
    callees: list[Callee]  # one, where the kernel is known
    grid: Operand
    block: Operand
    shared_bytes: Operand | None
    template_arguments: tuple[Value, ...]
    arguments: tuple[Operand, ...]

    @property
    def block_shape(self) -> tuple[Value, ...]:
        return self.block.value.parts

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Some that the block may have. Where two axes vary, which go together is not known."""
        sizes = [part.candidates for part in self.block_shape]
        return list(product(*sizes)) if sum(len(each) > 1 for each in sizes) <= 1 else []

    @property
    def threads(self) -> int | None:
        sizes = [part.number for part in self.block_shape]
        return None if None in sizes else prod(size or 0 for size in sizes)
