"""Which helpers the interpreter enters. Entering all would cost too much for a scan."""

import re
from typing import TYPE_CHECKING

from waveport.analysis import ir, lanes
from waveport.analysis.events import Operand
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, HostWidth, Role, Value, VendorWidth
from waveport.cpp.functions import Function
from waveport.cpp.overloads import Callee
from waveport.cpp.symbols import Symbols
from waveport.cpp.types import Type
from waveport.vendors.vocabulary import COLLECTIVES, Topic, names_block_size

if TYPE_CHECKING:
    from waveport.analysis.interpreter import Interpreter
    from waveport.analysis.program import Program

BARE_MIN_MAX = re.compile(r"m(?<![\w.>]m)(?<!\w::m)(?:in|ax)\s*\(\s*[^\s)]")
_MOST_ENTRIES = 200  # for one function; beyond it a call's result is unknown
_ENTRIES_OF_ONE_HELPER = 8
_DEEPEST_CALL = 12
_SHORT, _LONG = 24, 50  # statements and calls
_GRID_CAPS = frozenset({"INT_MAX", "INT32_MAX", "maxGridSize", "2147483647", "0x7fffffff"})


def bears(run: "Interpreter", name: str, namesakes: list[Function], values: list[Value]) -> bool:
    """Whether a function of this name may bear on lanes or locks, or give an index or a size."""
    program, known = run.program, run.program.bearings
    if (name, run.on_device) not in known:
        known[name, run.on_device] = any(_matters(program, f, run.on_device) for f in namesakes)
    if run.whole or known[name, run.on_device]:
        return True
    told = any(value.role not in (None, Role.KERNEL) or value.closure for value in values)
    if not run.on_device:
        if any(_sizes_a_launch(program, each, values) for each in namesakes):
            return True
        told |= any(value.number == LOGICAL_WARP or _is_suspect_width(value) for value in values)
    is_short = min(each.size for each in namesakes) < _SHORT
    return any(value.role is Role.MASK for value in values) or (told and is_short)


def _matters(program: "Program", function: Function, on_device: bool) -> bool:
    topics = program.topics(function.words)
    if function.name in COLLECTIVES or (on_device and topics & (Topic.WAVE | Topic.WAIT)):
        return True
    if is_generic_launcher(program, function):
        return True
    if not on_device and takes_its_callers_min_max(program.symbols, function):
        return True
    is_constexpr = "constexpr" in function.specifier_words
    queries = program.symbols.capability_queries
    about_the_device = function.name in queries or function.words & _GRID_CAPS
    sizes_a_block = not on_device and "32" in function.words
    bears = (
        topics & (Topic.WAVE | Topic.THREAD) or is_constexpr or about_the_device or sizes_a_block
    )
    return bool(bears) and "void" not in function.specifier_words and function.size < _SHORT


def takes_its_callers_min_max(symbols: Symbols, function: Function) -> bool:
    """Only its caller says which `min` or `max` it means: by the types, or by where it runs."""
    if function.words.isdisjoint(("min", "max")) or function.size >= _LONG:
        return False
    places = symbols.places(function)
    is_open = places == {"__host__", "__device__"} or (function.template and places <= {"__host__"})
    return bool(is_open and BARE_MIN_MAX.search(function.text(function.body)))


def is_generic_launcher(program: "Program", function: Function) -> bool:
    """Only its caller's template arguments say what it launches."""
    takes_numbers = any(
        not each.is_type or f"{each.name}::" in function.text(function.body)  # a traits class
        for each in function.template_parameters
    )
    return takes_numbers and function in program.launchers(frozenset([function.name]))


def _is_suspect_width(value: Value) -> bool:
    return any(isinstance(mark, HostWidth | VendorWidth) for mark in value.taint)


def _is_odd_block(name: str, value: Value) -> bool:
    sizes = value.parts[0].candidates if names_block_size(name) else ()
    return any(size % WIDE_WAVE for size in sizes)


def _sizes_a_launch(program: "Program", function: Function, values: list[Value]) -> bool:
    """Whether a launcher is handed a block that is no whole wave, or a width that may be wrong."""
    passed = zip(function.parameters, values, strict=False)
    is_handed = any(_is_suspect_width(v) or _is_odd_block(p.name, v) for p, v in passed)
    return is_handed and function in program.launchers(frozenset([function.name]))


def is_affordable(run: "Interpreter", callee: Callee, operands: tuple[Operand, ...]) -> bool:
    """A long helper is read on its own. Here it matters only for what the caller hands it."""
    program, function, values = run.program, callee.function, [each.value for each in operands]
    times = run.entries[function] = run.entries[function] + 1
    if run.entries.total() > _MOST_ENTRIES or run.calls >= _DEEPEST_CALL:
        return False
    topics = program.symbols.topics(function.words)
    if not run.on_device and _sizes_a_launch(program, function, values):
        return times <= _ENTRIES_OF_ONE_HELPER
    if is_generic_launcher(program, function) and not run.whole:
        given = [(n, v) for n, v in callee.scope.bound.items() if isinstance(v, Value)]
        traits = [each for each in callee.scope.bound.values() if isinstance(each, Type)]
        given += [("", v) for each in traits for v in each.arguments if isinstance(v, Value)]
        is_told = any(lanes.may_be_width(v) or _is_odd_block(n, v) for n, v in given)
        if not topics & Topic.WAVE and not is_told:
            run.entries[function] -= 1
            return False
        return times <= _ENTRIES_OF_ONE_HELPER
    if run.whole or function.size < _LONG:
        takes_mask = any(value.role is Role.MASK for value in values)
        return run.whole or takes_mask or times <= _ENTRIES_OF_ONE_HELPER
    told_of_lanes = any(value.role not in (None, Role.THREAD) for value in values)
    shares = any(value.memory and value.memory.space == "shared" for value in values)
    waits = "while" in function.words and topics & Topic.WAIT
    return times == 1 and bool(told_of_lanes or waits or (shares and function.size < 2 * _LONG))


def is_lambda_affordable(run: "Interpreter", code: ir.Lambda) -> bool:
    run.entries[code] += 1
    return run.entries[code] <= _ENTRIES_OF_ONE_HELPER and run.entries.total() <= _MOST_ENTRIES
