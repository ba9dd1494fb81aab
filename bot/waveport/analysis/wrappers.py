"""The project's own portable stand-ins for intrinsics."""

import re
from typing import NamedTuple

from waveport.analysis.facts import Call
from waveport.analysis.unit import Unit
from waveport.cpp.macros import Macro
from waveport.cpp.outline import Function
from waveport.cpp.syntax import occurrences
from waveport.cpp.text import Span, words_of

_CALL = re.compile(r"(?<!\w)(\w++)\s*+(?:<[\w\s:,]{0,80}>\s*)?\(")
_DEEPEST_WRAPPER = 4


class Wrapper(NamedTuple):
    name: str


def wrapper_for(unit: Unit, call: Call) -> Wrapper | None:
    """A per-vendor macro, defined before `call`, that passes its operands on and adds the mask."""
    maskless = call.name.removesuffix("_sync")
    for macro in unit.symbols.macros.values():
        if maskless in macro.words and _forwards(macro, maskless, len(call.operands)):
            portable = macro.certain and unit.symbols.chosen_per_vendor(macro.name_span)
            elsewhere = _has_nvidia_form(macro, call.name)
            if portable and elsewhere and unit.symbols.precedes(macro.name_span, call.site.span):
                return Wrapper(macro.name)
    return None


def function_around(unit: Unit, intrinsic: str, at: Span) -> Wrapper | None:
    """A function named after `intrinsic` that uses it for NVIDIA and something else on AMD."""
    stem = intrinsic.strip("_")
    for name in sorted(name for name in unit.symbols.names if name.endswith(stem)):
        for function in unit.symbols.functions(name):
            guarded = intrinsic in words_of(function.body.code) - function.words
            operands = len(function.parameters)
            fits = operands == len(unit.arguments_after(at)) and function.scope is None
            declared = unit.symbols.precedes(function.body, at) and not function.span.holds(at)
            if guarded and fits and declared:
                return Wrapper(name)
    return None


def is_dropped(unit: Unit, function: Function, variable: str, depth: int = 0) -> bool:
    """Whether all that `function` does with `variable` is to hand it to helpers that ignore it."""
    code, (_, start, end) = function.view.code, function.body
    # A local's first mention is its declaration.
    mentions = list(occurrences(code, variable, start, end) if variable else ())[
        0 if depth else 1 :
    ]
    if not mentions or depth == _DEEPEST_WRAPPER:
        return bool(depth) and not mentions
    for call in _CALL.finditer(code, start, end):
        helpers = unit.symbols.functions(call[1])
        listed = function.view.arguments_at(call.end() - 1) if helpers else []
        for index, argument in enumerate(listed):
            if argument.code != variable or argument.start not in mentions:
                continue
            fitting = [f for f in helpers if f.takes(len(listed))]
            # We cannot tell overloads apart, so one that drops it is doubt enough.
            if any(is_dropped(unit, f, f.parameters[index].name, depth + 1) for f in fitting):
                mentions.remove(argument.start)
    return not mentions


def _forwards(macro: Macro, intrinsic: str, operands: int) -> bool:
    if macro.parameters is None or len(macro.parameters) != operands:
        return False
    return re.sub(r"[\s\\()]", "", macro.text) == intrinsic + ",".join(macro.parameters)


def _has_nvidia_form(macro: Macro, intrinsic: str) -> bool:
    definition = rf"define\s+{macro.name}\([^)]*\)[\s\\(]*{intrinsic}\b"
    return macro.name != intrinsic and bool(re.search(definition, macro.body.file.masked))
