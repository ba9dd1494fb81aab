"""Decides which functions of a file are worth interpreting, and with which launches."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from waveport.analysis import calls, control, entering, lanes
from waveport.analysis.events import Frame, Instantiation, Launch
from waveport.analysis.interpreter import Interpreter
from waveport.analysis.program import Lowered, Program
from waveport.analysis.terms import THREAD_X, Symbol
from waveport.analysis.trace import Trace
from waveport.analysis.values import (
    LOGICAL_WARP,
    UNSIGNED,
    WIDE_WAVE,
    Mark,
    Role,
    Split,
    Taint,
    Value,
)
from waveport.cpp.functions import Function
from waveport.cpp.overloads import Callee, instantiations
from waveport.cpp.scopes import Scope
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import Span
from waveport.cpp.types import Type
from waveport.vendors.vocabulary import (
    CAPABILITY_WORDS,
    COLLECTIVES,
    Topic,
    names_block_size,
    names_wave_width,
)

_SHARED = r"__shared__(?:[^;=(\[]|\(\w*\)){0,300}+\["  # it may state an alignment
_SHARED_TABLE = re.compile(_SHARED + r"[^\]]{0,200}(?:\]\s*\[|\d{3}|\*)")
_SHARED_ARRAY = re.compile(_SHARED + r"\s*[^\s\]]")
_POLLS = re.compile(r"while\s*\([\s!(]{0,20}atomic")
_WAVE, _WAIT, _LAUNCH = Topic.WAVE.value, Topic.WAIT.value, Topic.LAUNCH.value
_MOST_INSTANCES = 4


def trace_function(
    program: Program,
    function: Function,
    launches: tuple[Launch, ...] = (),
    scope: Scope | None = None,
) -> Trace:
    """Without `scope`, its template's arguments are unknown."""
    callee = Callee(function, scope or program.root.of(function), function.parameters)
    run = program.interpreter(callee)
    # Any helper may order memory in a barrier's place.
    run.whole = run.on_device and program.omissions.are_reached_by(function)
    _assume_block_shape(run, launches)
    calls.start(run)
    return Trace(function, run.events, run.dead, run.expanded_macros, launches)


def trace_piece(program: Program, lowered: Lowered, span: Span, scope: Scope) -> Trace:
    """Of a file-level declaration, or a macro's body."""
    run = Interpreter(program, Frame(lowered[0], scope.inner(at=span), span))
    control.block(run, lowered[1].statements)
    return Trace(None, run.events, run.dead, run.expanded_macros)


def instances(
    program: Program, kernel: Function, launches: tuple[Launch, ...], tables: Collection[str]
) -> Iterator[Trace]:
    """A trace for each set of widths and traits classes that a kernel is launched with."""
    forms: dict[tuple[object, ...], tuple[Scope, list[Value | None], list[Launch]]] = {}
    uses = [(each.callees[0], each) for each in launches if len(each.callees) == 1]
    explicit = instantiations(program.root, kernel) if kernel.template else []
    for callee, launch in [*uses, *((each, None) for each in explicit)]:
        if launch and lanes.only_low_lanes(launch.guards):
            continue  # for GPUs of 32 lanes
        by_table = kernel.name in tables or bool(tables and launch and launch.site.calls)
        scope, form = program.root.of(kernel), list[object]()
        for name, argument in callee.scope.bound.items():
            if isinstance(argument, Type):
                scope.bind(name, argument)
                form += [(name, argument.definition)] if argument.definition else []
            elif isinstance(argument, Value) and (not by_table or _is_width(name, argument)):
                scope.bind(name, argument)
                form += [(name, argument.number)] if lanes.may_be_width(argument) else []
        passed = zip(kernel.parameters, launch.arguments if launch else (), strict=False)
        given = [each.value if _is_width(p.name, each.value) else None for p, each in passed]
        form += [value.number for value in given if value]
        if launch and kernel.span.file is not program.symbols.main.file:  # its header has no launch
            form += [size for size in launch.block_shape[0].candidates if size < 2 * WIDE_WAVE]
        if form:
            forms.setdefault(tuple(form), (scope, given, []))[2].extend([launch] if launch else [])
    for scope, given, own in list(forms.values())[:_MOST_INSTANCES]:
        run = program.interpreter(Callee(kernel, scope, kernel.parameters))
        run.frame.calls, run.calls = _way_to(own[0], program.symbols) if own else (), 1
        _assume_block_shape(run, tuple(own))
        calls.start(run, given)
        yield Trace(kernel, run.events, [], set(), tuple(own), is_instance=True)


def _way_to(launch: Launch, symbols: Symbols) -> tuple[Span, ...]:
    site = launch.site
    return (site.span,) if site.span.file is symbols.main.file else (site.span, *site.calls)


def launches_as_instantiated(host: Program, launcher: Function) -> list[Launch]:
    """None where it has several sets of numbers, among which a caller may choose by the width."""
    if not entering.is_generic_launcher(host, launcher):
        return []
    stated = {
        tuple(
            each.number for each in callee.scope.bound.values() if isinstance(each, Value)
        ): callee
        for callee in instantiations(host.root, launcher)
    }
    if len(stated) != 1 or LOGICAL_WARP not in next(iter(stated)):
        return []
    (callee,) = stated.values()
    return trace_function(host, launcher, (), callee.scope).all(Launch)


def dispatch_tables(traces: list[Trace]) -> set[str]:
    """The templates that are given a whole range of sizes, among which a 32 is no warp."""
    sizes = defaultdict(set)
    for each in (event for trace in traces for event in trace.all(Instantiation)):
        for position, value in enumerate(each.arguments):
            sizes[each.name, position].add(value.number)
    widths = {LOGICAL_WARP, WIDE_WAVE}
    return {name for (name, _), own in sizes.items() if own & widths and len(own - widths) > 1}


def _is_width(parameter: str, value: Value) -> bool:
    return lanes.may_be_width(value) and (value.follows_hardware or names_wave_width(parameter))


def _assume_block_shape(run: Interpreter, launches: tuple[Launch, ...]) -> None:
    """Where every launch makes rows of one warp, `threadIdx.x` is the lane and `y` the warp."""
    rows = [launch.block_shape[0] for launch in launches]
    widths = {row.number for row in rows}
    if len(widths) != 1 or not (rows[0].is_hardware_width or widths == {LOGICAL_WARP}):
        return
    assert rows[0].number
    shape = rows[0].number, rows[0].follows_hardware, launches[0].block.site, rows[0].origin
    lane, warp = Split(Role.LANE, *shape), Split(Role.WARP, *shape)
    taint: frozenset[Mark] = frozenset({lane, Taint.PER_THREAD})
    run.built_ins["threadIdx.x"] = Value(None, UNSIGNED, taint, THREAD_X, Role.LANE, lane, 0)
    if any(part.number != 1 for launch in launches for part in launch.block_shape[1:]):
        row = Symbol("threadIdx.y")
        run.built_ins[row.name] = Value(None, UNSIGNED, frozenset({warp}), row, Role.WARP, warp)


def is_worth_reading_on_host(host: Program, function: Function) -> bool:
    symbols, words = host.symbols, function.words
    topics = host.topics(words, function.text(function.body))
    if topics & (_WAVE | _LAUNCH) or not words.isdisjoint(CAPABILITY_WORDS):
        return True
    if not words.isdisjoint(symbols.capability_queries):
        return True
    return not words.isdisjoint(("16", "32", "64", "96")) and any(
        entering.is_generic_launcher(host, each)
        or any(names_block_size(p.name) for p in each.parameters)
        for each in host.launchers(words)
    )


def is_worth_reading_on_device(
    device: Program, function: Function, *, is_hip: bool, is_for_32_lanes: bool
) -> bool:
    """In code for Radeons alone, a helper's exchange has no fault to show at its callers."""
    symbols, body = device.symbols, function.text(function.body)
    topics = symbols.topics(function.words, body)
    if is_for_32_lanes and device.target.wavefront == WIDE_WAVE:
        topics &= ~Topic.EXCHANGE if function.words.isdisjoint(COLLECTIVES) else topics
    if topics & (_WAVE | _LAUNCH) or (topics & _WAIT and _may_wait(device, function)):
        return True
    if "while" in function.words and _POLLS.search(body):
        return True
    if device.omissions.are_reached_by(function):
        return True
    pattern = _SHARED_ARRAY if is_hip else _SHARED_TABLE
    return "__shared__" in function.words and bool(pattern.search(body))


def _may_wait(device: Program, function: Function) -> bool:
    if device.symbols.kind(function) != "kernel" and "atomicExch" not in function.words:
        return False  # who reaches a lock is decided by the code that also releases it
    helpers = [f for word in function.words for f in device.symbols.functions(word)]
    return any(
        "while" in f.words or re.search(r"for\s*\(\s*;\s*;", f.text(f.body))
        for f in (function, *helpers)
    )


def is_surely_on_host(symbols: Symbols, scope: Scope, function: Function) -> bool:
    """False if a macro or a class that we cannot see may change what its names mean."""
    if symbols.kind(function) != "host" or (function.owner and not scope.enclosing_class):
        return False
    unseen = (word for word in function.specifier_words if word.isupper() and len(word) > 2)
    has_marked_lambda = any("LAMBDA" in word for word in symbols.through_macros(function.words))
    return not has_marked_lambda and all(word in symbols.names for word in unseen)
