"""What the vendors' variables and functions give. Each is an entry of a table."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from waveport.analysis import control, ir, lanes, memory
from waveport.analysis.events import Access, Call, DeviceVariable, Grouping, Instantiation, Operand
from waveport.analysis.terms import THREAD_X, Symbol, formula
from waveport.analysis.values import (
    BOOL,
    INT,
    THREAD,
    UNKNOWN,
    UNSIGNED,
    Exchange,
    Role,
    RunTimeWidth,
    Split,
    Taint,
    Value,
    Vote,
    constant,
    derived_from,
)
from waveport.cpp.text import Span
from waveport.cpp.types import Type, builtin
from waveport.vendors import vocabulary as words
from waveport.vendors.naming import name_parts, vendor_by_name

if TYPE_CHECKING:
    from waveport.analysis.interpreter import Interpreter

_MASK = builtin("unsigned long long")
_INT_MAX = constant(2**31 - 1)
_ASSERTION = re.compile(r"assert|ASSERT|CHECK|ENFORCE")
_TILE = "thread_block_tile"


def _index(name: str, axis: str) -> Value:
    role = Role.BLOCK_SIZE if name == "blockDim" else None
    taint = frozenset({Taint.PER_BLOCK} if name == "blockIdx" else ())
    return Value(None, UNSIGNED, taint, Symbol(f"{name}.{axis}"), role)


VARIABLES = {
    **{f"{name}.{axis}": _index(name, axis) for name in ir.INDEX_VARIABLES for axis in "xyz"},
    "threadIdx.x": THREAD,
    **dict.fromkeys(("INT_MAX", "INT32_MAX"), _INT_MAX),
    **dict.fromkeys(("UINT_MAX", "UINT32_MAX"), constant(2**32 - 1, UNSIGNED)),
    **dict.fromkeys(("ULLONG_MAX", "UINT64_MAX"), constant(2**64 - 1, _MASK)),
}
ALIASES = {f"hip{n[0].upper()}{n[1:-2]}_{n[-1]}": n for n in VARIABLES if "." in n}


def _width(run: "Interpreter", span: Span) -> Value:
    return run.program.hardware_width(span)


# The members of a device's properties, and the attributes that stand for them.
PROPERTIES: dict[str, Callable[["Interpreter", Span], Value]] = {
    "warpSize": _width,
    "major": lambda *_: Value(type=INT, role=Role.CAPABILITY, scale=1),
    "maxGridSize": lambda *_: Value(fields=(("0", _INT_MAX), ("1", UNKNOWN), ("2", UNKNOWN))),
}
_ATTRIBUTES = {
    "WarpSize": PROPERTIES["warpSize"],
    "ComputeCapabilityMajor": PROPERTIES["major"],
    "MaxGridDimX": lambda *_: _INT_MAX,
}


def vendor_test(name: str) -> Value | None:
    """The value of a name such as `is_rocm` or `IS_NVIDIA` whose definition we cannot see."""
    vendor = vendor_by_name(name)
    if vendor is None or {"IS", "USE", "ON", "WITH"}.isdisjoint(name_parts(name)):
        return None
    return constant(int(vendor), BOOL)


def undeclared(run: "Interpreter", name: ir.Name) -> Value:
    """A name that the project does not declare."""
    word = name.name
    if word not in words.RUN_TIME_WIDTHS and word not in words.BUILD_WIDTHS:
        closure = (name, run.frame) if name.spelling.endswith(">") else None
        return vendor_test(word) or Value(term=Symbol(name.spelling), closure=closure)
    span = run.frame.site(name.node).spelled
    if word == "warpSize":
        run.events.append(DeviceVariable(run.now(name.node)))
    if word in words.RUN_TIME_WIDTHS:
        return _width(run, span).tainted(RunTimeWidth(word, span))
    return _width(run, span)


def result_of(run: "Interpreter", call: Call, name: ir.Name) -> Value:
    """Of a call that was not entered."""
    values = [each.value for each in call.arguments]
    if call.owner:
        is_tile = call.owner.type.name == _TILE and call.name in _TILE_INDEXES
        result = _tile_index(run, call, call.owner.type) if is_tile else None
        return result or derived_from([call.owner, *values])._replace(term=Symbol(call.name, call))
    if call.name in words.WIDTH_QUERIES and not values and name.spelling != "warp_size":
        return _width(run, call.site.spelled)
    if call.name == "max" and re.search(r"numeric_limits<\s*(int|int32_t)\s*>", name.spelling):
        return _INT_MAX
    if "DeviceProp" in call.name:
        return Value(type=builtin("cudaDeviceProp").pointer_to())
    rule = _atomic if call.name.startswith(("atomic", "unsafeAtomic")) else _RULES.get(call.name)
    if result := rule(run, call, values) if rule else vendor_test(call.name):
        return result
    if _ASSERTION.search(call.name) and values:
        if call.name == "static_assert":
            run.needs_constant("a `static_assert`", values[0], call.arguments[0].expression.node)
        control.asserts(run, values[0].if_true, static=call.name == "static_assert")
    return derived_from(values)._replace(term=formula(call.name, *(v.term for v in values)))


def _framework_wrapper(run: "Interpreter", call: Call, values: list[Value]) -> Value | None:
    call.name = words.FRAMEWORK_WRAPPERS[call.name]
    call.arguments = call.arguments[: 3 if call.name in words.SHUFFLES else 1]
    return _RULES[call.name](run, call, values)


def _shuffle(run: "Interpreter", call: Call, _: list[Value]) -> Value:
    if len(call.operands) < 2:
        return UNKNOWN
    data, by, *width = (each.value for each in call.operands)
    limit = width[0].number if width else run.program.target.wavefront
    known = by.steps or (() if by.number is None else (by.number,))
    relative = call.name.removesuffix("_sync") != "__shfl"
    result = derived_from([data], data.type)
    if not relative and by.number is not None and by.number < 32:
        return result  # a broadcast adds no lane to what was combined
    distances = frozenset(d for d in known if d < limit) if relative and known and limit else None
    start = by.origin if by.steps else None
    return result.tainted(Exchange(call.site, distances, Taint.FROM_SHARED in data.taint, start))


def _vote(_: "Interpreter", call: Call, __: list[Value]) -> Value:
    operands = [each.value for each in call.operands]
    tests = call.guards + (operands[0].if_true if operands else ())
    result = derived_from(operands).tainted(Vote(call.name, call.site, lanes.only_low_lanes(tests)))
    if call.name not in words.BALLOTS:
        return result
    term = Symbol(call.name, call)
    return result._replace(type=_MASK, role=Role.MASK, term=term, origin=call.site.span)


def _lane(run: "Interpreter", call: Call, _: list[Value]) -> Value:
    lane = Split(Role.LANE, run.program.target.wavefront, True, call.site)
    run.events.append(Grouping(run.now(call.at.node), lane))
    term = formula("%", THREAD_X, lane.width)
    return Value(None, UNSIGNED, frozenset({lane, Taint.PER_THREAD}), term, Role.LANE, lane)


def _atomic(run: "Interpreter", call: Call, values: list[Value]) -> Value | None:
    if len(values) < 2:
        return None
    address, target = values[0], call.arguments[0].expression
    name = ir.name_of(target) or (address.memory.name if address.memory else "")
    at = run.now(call.at.node)
    run.events.append(Access(at, "atomic", name, address, (), address, values[-1], call.name))
    return derived_from([address], address.type.element).tainted(Taint.VOLATILE_READ)


def _extreme(_: "Interpreter", call: Call, values: list[Value]) -> Value | None:
    name = call.name.lower()
    if len(values) != 2:
        return None
    first, second = values
    result = derived_from(values, lanes.result_type(first.type, second.type))
    numbers = [value.number for value in values if value.number is not None]
    if len(numbers) == 2:
        number = min(numbers) if name == "min" else max(numbers)
        return result._replace(number=number, term=number)
    limits = numbers + [value.most for value in values if value.most is not None]
    most = min(limits) if limits and name == "min" else None
    return result._replace(most=most, term=formula(name, first.term, second.term))


def _attribute(run: "Interpreter", call: Call, values: list[Value]) -> Value:
    output = call.arguments[0].expression if len(values) >= 2 else None
    for suffix, meaning in _ATTRIBUTES.items():
        if isinstance(output, ir.Address) and ir.name_of(call.arguments[1].expression).endswith(
            suffix
        ):
            memory.assign(run, output.operand, meaning(run, call.site.spelled), call.at.node)
    return UNKNOWN


def _partition(run: "Interpreter", call: Call, _: list[Value]) -> Value | None:
    named = (
        e for e in reversed(run.events) if isinstance(e, Instantiation) and e.name == call.name
    )
    return next((Value(type=Type(_TILE, each.arguments)) for each in named), None)


def _tile_index(run: "Interpreter", call: Call, tile: Type) -> Value | None:
    width = tile.arguments[0] if tile.arguments else None
    if not isinstance(width, Value):
        return None
    thread, by = (Operand(value, run.frame, call.callee) for value in (THREAD, width))
    return run.combine(_TILE_INDEXES[call.name], thread, by, call.at.node)


_TILE_INDEXES = {"thread_rank": "%", "meta_group_rank": "/"}
_RULES: dict[str, Callable[["Interpreter", Call, list[Value]], Value | None]] = {
    **dict.fromkeys(words.SHUFFLES, _shuffle),
    **dict.fromkeys(words.VOTES, _vote),
    **dict.fromkeys(words.FRAMEWORK_WRAPPERS, _framework_wrapper),
    **dict.fromkeys(words.LANE_ID, _lane),
    **dict.fromkeys(("min", "max", "MIN", "MAX"), _extreme),
    **dict.fromkeys(
        ("cudaDeviceGetAttribute", "hipDeviceGetAttribute", "cuDeviceGetAttribute"), _attribute
    ),
    "tiled_partition": _partition,
}
