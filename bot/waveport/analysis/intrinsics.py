"""What the vendors' variables and functions give. Each is an entry of a table."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

from waveport.analysis import control, ir, lanes, memory
from waveport.analysis.events import Access, Call, DeviceVariable, Grouping, Instantiation
from waveport.analysis.terms import THREAD_X, Formula, Symbol, formula
from waveport.analysis.values import (
    BOOL,
    FLOAT,
    INT,
    LOGICAL_WARP,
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
from waveport.cpp.types import UNKNOWN_TYPE, Type, builtin
from waveport.vendors import vocabulary as words
from waveport.vendors.naming import name_parts, vendor_by_name

if TYPE_CHECKING:
    from waveport.analysis.interpreter import Interpreter

_MASK = builtin("unsigned long long")
_DOUBLE = builtin("double")
_INT_MAX = constant(2**31 - 1)
_LIMITS = re.compile(r"numeric_limits<(.*)>")
_ATOMIC_BUILTIN = re.compile(r"__(?:hip_|scoped_)?atomic_(?:fetch_)?(add|sub|load|store|exchange)")
_MATHS = re.compile(
    r"(?:fabs|fmax|fmin|fmod|sqrt|rsqrt|cbrt|pow|exp2?|log(?:2|10)?|a?(?:sin|cos|tan)h?|hypot)(f?)"
)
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
    **dict.fromkeys(("SIZE_MAX", "ULONG_MAX"), constant(2**64 - 1, builtin("size_t"))),
    **dict.fromkeys(("LLONG_MAX", "INT64_MAX", "LONG_MAX"), constant(2**63 - 1, builtin("long"))),
    **dict.fromkeys(("FLT_MAX", "FLT_MIN", "FLT_EPSILON", "INFINITY"), Value(type=FLOAT)),
    **dict.fromkeys(("DBL_MAX", "DBL_MIN", "DBL_EPSILON"), Value(type=_DOUBLE)),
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


@lru_cache(maxsize=8192)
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
        method = _METHODS.get((call.owner.type.name, call.name))
        if method and (result := method(run, call, call.owner.type)):
            return result
        stated = name.spelling.removeprefix("item<").removesuffix(">")  # a tensor's only number
        of_type = run.type(stated) if call.name == "item" else UNKNOWN_TYPE
        result = derived_from([call.owner, *values], of_type, Symbol(call.name, call))
        return result.tainted(Taint.PER_THREAD) if call.name == "thread_rank" else result
    if call.name in words.WIDTH_QUERIES and not values and name.spelling != "warp_size":
        return _width(run, call.site.spelled)
    if not values and (limited := _LIMITS.search(name.spelling)):
        of_type = run.type(limited[1])
        if call.name == "max" and of_type.integer_bits:
            return constant(2 ** (of_type.integer_bits - of_type.is_signed) - 1, of_type)
        return Value(type=of_type, term=formula(call.name))
    if "DeviceProp" in call.name:
        return Value(type=builtin("cudaDeviceProp").pointer_to())
    rule = _rule_for(call.name)
    if result := rule(run, call, values) if rule else vendor_test(call.name):
        return result
    of_type = UNKNOWN_TYPE if run.on_device else _type_on_host(run, call.name, values)
    return derived_from(values, of_type, formula(call.name, *[each.term for each in values]))


@lru_cache(maxsize=4096)
def _rule_for(name: str) -> "_Rule | None":
    if name.startswith(("atomic", "unsafeAtomic", "gpuAtomic")) or _ATOMIC_BUILTIN.match(name):
        return _atomic
    return _RULES.get(name) or (_assertion if _ASSERTION.search(name) else None)


def _assertion(run: "Interpreter", call: Call, values: list[Value]) -> None:
    is_static = call.name == "static_assert"
    for value, _, condition in call.arguments[:1]:
        if is_static:
            run.needs_constant("a `static_assert`", value, condition.node)
        control.asserts(run, value.if_true, static=is_static)


def _type_on_host(run: "Interpreter", name: str, values: list[Value]) -> Type:
    if name in run.program.symbols.names:
        return run.program.result_type(name)
    given = values[0].type if values else UNKNOWN_TYPE
    if maths := _MATHS.fullmatch(name):
        return FLOAT if maths[1] or given.name == "float" else _DOUBLE
    return given if name == "abs" else UNKNOWN_TYPE


def _framework_wrapper(run: "Interpreter", call: Call, values: list[Value]) -> Value | None:
    call.name = words.FRAMEWORK_WRAPPERS[call.name]
    call.arguments = call.arguments[: 3 if call.name in words.SHUFFLES else 1]
    return _RULES[call.name](run, call, values)


def _shuffle(run: "Interpreter", call: Call, _: list[Value]) -> Value:
    if len(call.operands) < 2:
        return UNKNOWN
    data, by, *width = (each.value for each in call.operands)
    return _exchanged(call, data, by, width[0].number if width else run.program.target.wavefront)


def _exchanged(call: Call, data: Value, by: Value, width: int | None) -> Value:
    known = by.steps or (() if by.number is None else (by.number,))
    relative = call.name.removesuffix("_sync").lstrip("_") != "shfl"
    result = derived_from([data], data.type)
    if not relative and by.number is not None and by.number < 32:
        return result  # a broadcast adds no lane to what was combined
    distances = frozenset(d for d in known if d < width) if relative and known and width else None
    start, of_shared = by.origin if by.steps else None, Taint.FROM_SHARED in data.taint
    return result.tainted(Exchange(call.site, distances, of_shared, start, "_up" in call.name))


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
    function, written = call.name.replace("gpuAtomic", "atomic"), values[-1]
    if builtin_form := _ATOMIC_BUILTIN.match(function):
        function, written = f"atomic{builtin_form[1].title()}", values[1]
    value = None if function == "atomicLoad" else written
    run.events.append(Access(at, "atomic", name, address, (), address, value, function))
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
    # Beside an unknown size, only a constant is sure to come out at times.
    pairs = product(first.candidates, second.candidates)
    examples = {min(pair) if name == "min" else max(pair) for pair in pairs}
    if not any(
        v.options or (isinstance(v.term, Formula) and v.term.symbol == name) for v in values
    ):
        examples.update(numbers)
    term = formula(name, first.term, second.term)
    size, cap = (first, second) if first.number is None else (second, first)
    result = result._replace(term=term, examples=tuple(sorted(examples)), origin=cap.origin)
    return result.clamped(size, most)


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
    symbol, method = _TILE_INDEXES[call.name], call.callee
    return run.combine(symbol, THREAD, _width_of(tile), method, method, call.at.node)


def _width_of(group: Type, position: int = 0) -> Value:
    stated = group.arguments[position : position + 1]
    return stated[0] if stated and isinstance(stated[0], Value) else UNKNOWN


def _tile_size(_: "Interpreter", __: Call, tile: Type) -> Value | None:
    return None if (width := _width_of(tile)) is UNKNOWN else width


def _tile_shuffle(_: "Interpreter", call: Call, tile: Type) -> Value | None:
    if len(call.arguments) != 2:
        return None
    data, by = (each.value for each in call.arguments)
    return _exchanged(call, data, by, _width_of(tile).number)


def _warp_reduce(_: "Interpreter", call: Call, reducer: Type) -> Value | None:
    """CUB's, where it is given 32 lanes."""
    if not call.arguments or _width_of(reducer, 1).number != LOGICAL_WARP:
        return None
    ladder = Value(options=(16, 8, 4, 2, 1), takes_all=True)
    return _exchanged(call, call.arguments[0].value, ladder, LOGICAL_WARP)


_TILE_INDEXES = {"thread_rank": "%", "meta_group_rank": "/"}
_METHODS: dict[tuple[str, str], Callable[["Interpreter", Call, Type], Value | None]] = {
    **{(_TILE, name): _tile_index for name in _TILE_INDEXES},
    **{(_TILE, name): _tile_shuffle for name in words.TILE_SHUFFLES},
    **{(_TILE, name): _tile_size for name in ("size", "num_threads")},
    **{("WarpReduce", name): _warp_reduce for name in ("Sum", "Reduce")},
}
_Rule = Callable[["Interpreter", Call, list[Value]], Value | None]
_RULES: dict[str, _Rule] = {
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
