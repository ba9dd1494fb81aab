"""The project's own portable stand-ins for intrinsics."""

import re
from typing import NamedTuple

from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.cpp.macros import Macro
from waveport.cpp.text import Span, words_of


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


def _forwards(macro: Macro, intrinsic: str, operands: int) -> bool:
    if macro.parameters is None or len(macro.parameters) != operands:
        return False
    return re.sub(r"[\s\\()]", "", macro.text) == intrinsic + ",".join(macro.parameters)


def _has_nvidia_form(macro: Macro, intrinsic: str) -> bool:
    definition = rf"define\s+{macro.name}\([^)]*\)[\s\\(]*{intrinsic}\b"
    return macro.name != intrinsic and bool(re.search(definition, macro.body.file.masked))
