"""What the kernels of a plan do with each buffer: how far they reach, and whether they write."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import prod

from waveport.analysis.events import Access, Call, Guards
from waveport.analysis.terms import Formula, Symbol
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Value
from waveport.checks.dtypes import DTYPES
from waveport.checks.infer.extents import Case, Extents, size
from waveport.checks.infer.instances import type_text
from waveport.checks.infer.plans import Plan, Started
from waveport.checks.infer.polynomial import Polynomial
from waveport.checks.infer.symbolic import WIDTH, parts_of
from waveport.cpp import layout
from waveport.cpp.scopes import Scope
from waveport.cpp.types import Type

_FLOATS = {"half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64"}
_OFFSETS = re.compile(r"(?i)offset|cu_seq|ind_?ptr|row_?ptr|col_?ptr|start_?loc|cumsum|prefix")
_SEGMENT = 96  # between two offsets
_STRUCT_BYTES, _WIDEST_LOAD = 256, 16
_MOST_PLACES = 200


@dataclass
class Buffer:
    name: str
    pointee: Type
    places: list[tuple[Started, Value, Guards]] = field(default_factory=list)
    read: bool = False
    written: bool = False
    counts: bool = False  # atomics change it
    escapes: bool = False  # into a call that may write through it
    follows_device: bool = False  # where it is written depends on the width, or the GPU's size
    step: int = 0  # of integers that rise: offsets, or indexes that must be distinct
    dtype: str = "uint8"
    count: int = 1  # of the dtype in each element
    ctype: str = ""
    is_understood: bool = True  # its dtype is

    @property
    def is_output(self) -> bool:
        return not self.pointee.is_const and (self.written or self.escapes)


def buffers_of(plan: Plan) -> list[Buffer]:
    buffers = {name: Buffer(name, each.element) for name, each in plan.arguments.pointers.items()}
    for launch in plan.launches:
        for event in launch.events:
            if isinstance(event, Access):
                _note_access(buffers, launch, event, plan)
            elif isinstance(event, Call) and not event.name.lower().startswith(
                ("atomic", "unsafeatomic")
            ):
                for value in (each.value for each in event.arguments):
                    if value.memory and (buffer := buffers.get(value.memory.name)):
                        buffer.places.append((launch, value, event.guards))
                        buffer.read = True
                        buffer.escapes |= not event.name.startswith("__ld")
    for buffer in buffers.values():
        _choose_dtype(buffer, plan.arguments.scope)
        if not DTYPES[buffer.dtype].limits or DTYPES[buffer.dtype].size < 4 or buffer.written:
            buffer.step = 0
        elif _OFFSETS.search(buffer.name):
            buffer.step = _SEGMENT
    return list(buffers.values())


def _note_access(buffers: dict[str, Buffer], launch: Started, access: Access, plan: Plan) -> None:
    address = access.address
    if not address.memory or not (buffer := buffers.get(address.memory.name)):
        return
    buffer.places.append((launch, address, access.guards))
    buffer.read |= access.kind == "read"
    buffer.counts |= access.kind == "atomic" or address.type.is_volatile
    buffer.written |= access.writes
    if not access.writes:
        return
    parts = list(parts_of(address.term))
    by_block = any(isinstance(p, Symbol) and p.name.startswith("blockIdx") for p in parts)
    buffer.follows_device |= WIDTH in parts or (by_block and plan.asks_device)
    for part in parts if access.kind == "write" else ():
        source = part.operands[0] if isinstance(part, Formula) and part.symbol == "[]" else None
        if isinstance(source, Symbol) and source.name in buffers:
            buffers[source.name].step = 1


def _choose_dtype(buffer: Buffer, scope: Scope) -> None:
    pointee = held = buffer.pointee.plain
    if pointee.name == "void":
        cast_to = (value.type.element.plain for _, value, _ in buffer.places)
        held = next((each for each in cast_to if _scalars(each, scope)), Type("float"))
    scalars, total = _scalars(held, scope), layout.size_of(scope, held)
    buffer.is_understood = len(scalars) == 1 and pointee.name != "void"
    if len(scalars) == 1 and total:
        buffer.dtype = scalars.pop()
        buffer.count = 1 if pointee.name == "void" else total // DTYPES[buffer.dtype].size
    else:
        buffer.count = total or _STRUCT_BYTES
    spelling = type_text(pointee, scope)
    is_plain = (
        buffer.count == 1
        and pointee.is_arithmetic
        and buffer.dtype not in ("int8", "int64", "uint64")
    )
    buffer.ctype = (
        ""
        if is_plain
        or pointee.name == "void"
        or not pointee.is_known
        or spelling in DTYPES[buffer.dtype].spellings
        else spelling
    )


def _scalars(of_type: Type, scope: Scope, depth: int = 0) -> set[str]:
    """The dtypes that it is made of."""
    of_type = replace(of_type, extents=())
    if of_type.pointers or depth > 3:
        return {"", "pointer"}
    if vector := of_type.vector:
        of_type = vector[0]
    if bits := of_type.integer_bits:
        return {f"{'' if of_type.is_signed else 'u'}int{bits}"}
    if of_type.is_arithmetic:
        return {_FLOATS.get(of_type.name.lower(), "bool")}
    return set().union(
        *(_scalars(each.type, scope, depth + 1) for each in layout.fields(scope, of_type))
    )


@dataclass
class Reach:
    """How many elements each buffer needs, in one case and at either width."""

    lengths: dict[str, list[Polynomial]]
    guessed: set[str]  # the buffers with an index that has no known bound
    strides: dict[str, Counter[str]]

    def longest(self, name: str, case: Case) -> tuple[int, Polynomial]:
        measured = [(1, Polynomial.of(1))]
        for length in self.lengths[name]:
            with suppress(ValueError):
                measured.append((size(length, case), length))
        return max(measured, key=lambda each: each[0])

    def shape(self, name: str, case: Case) -> list[str | int]:
        """A product becomes one axis for each factor, with the strides last."""
        length = self.longest(name, case)[1]
        if len(length.terms) != 1:
            return [str(length)]
        ((factors, times),) = length.terms.items()
        strides = self.strides[name]
        order = list(strides)
        axes = sorted(factors, key=lambda f: (strides[f], f in order and order.index(f)))
        bare = [axis[1:-1] if axis.startswith("(") else axis for axis in axes]
        if axes and times != 1 and all(strides[axis] for axis in axes):
            return [times, *bare]
        return [*bare, *[times] * (times != 1 or not axes)]


def reach_of(plan: Plan, buffers: list[Buffer], case: Case) -> Reach:
    reach = Reach({}, set(), {each.name: Counter() for each in buffers})
    ramps = {each.name: each.step for each in buffers if each.step}
    sizes = [name for name, value in plan.arguments.values.items() if value is None]
    for buffer in buffers:
        lengths = list(
            _lengths(buffer, plan.arguments.scope, case, ramps, reach.strides[buffer.name])
        )
        if None in lengths or buffer.escapes or not lengths:  # as many as sizes, or as threads
            reach.guessed.add(buffer.name)
            first = plan.launches[0]
            counts = map(Extents(case, WIDE_WAVE).largest, (*first.grid, *first.block))
            lengths.append(prod(filter(None, counts), start=Polynomial.of(1)))
            lengths.append(prod(map(Polynomial.of, sizes[:2]), start=Polynomial.of(1)))
        reach.lengths[buffer.name] = list({str(each): each for each in lengths if each}.values())
    return reach


def _lengths(
    buffer: Buffer, scope: Scope, case: Case, ramps: dict[str, int], strides: Counter[str]
) -> Iterator[Polynomial | None]:
    element = DTYPES[buffer.dtype].size * buffer.count
    for launch, address, guards in buffer.places[:_MOST_PLACES]:
        assert address.memory
        unit = layout.size_of(scope, address.memory.type.element) or 1
        is_cast = address.type.name != buffer.pointee.name
        accessed = (
            (layout.size_of(scope, address.type.element) or _WIDEST_LOAD) if is_cast else element
        )
        for width in (LOGICAL_WARP, WIDE_WAVE):
            extents = Extents(case, width, launch.grid, launch.block, ramps, strides)
            largest = extents.largest(address.term, guards)
            if largest and unit != element:
                largest = largest // Polynomial.of(element) if is_cast else largest
            yield largest and largest + Polynomial.of(max(1, accessed // element))
