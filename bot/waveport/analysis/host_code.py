"""Host code that uses a name of device code, and is traced for that alone."""

import re
from collections.abc import Iterator

from waveport.analysis.entering import BARE_MIN_MAX, takes_its_callers_min_max
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.cpp.declarations import Declaration, Declares
from waveport.cpp.directives import Conditional
from waveport.cpp.functions import Function
from waveport.cpp.symbols import Symbols

_ANY_MIN_MAX = re.compile(r"m(?<!\wm)(?:in|ax)\(\s*[^\s)]")
_BARE_WARP_SIZE = re.compile(r"(?<![\w.>])warpSize")
_SETS_A_SIZE = re.compile(r"<<<|LaunchKernel|\bdim3\b|=[^;]*\d")


def traces_with_min_max(unit: Unit, *, with_std: bool) -> Iterator[Trace]:
    """Of the functions that call either, directly or through a macro or a helper."""
    pattern, symbols = _ANY_MIN_MAX if with_std else BARE_MIN_MAX, unit.symbols
    wrappers = {
        name
        for name in unit.words & symbols.names
        if name in symbols.macros or name not in ("min", "max")  # the project's own are not HIP's
        if (name in symbols.macros and pattern.search(symbols.macros[name].text))
        or any(takes_its_callers_min_max(symbols, each) for each in symbols.functions(name))
    }
    return unit.host_traces_with(pattern, wrappers)


def traces_with_warp_size(unit: Unit) -> Iterator[Trace]:
    return unit.host_traces_with(_BARE_WARP_SIZE) if "warpSize" in unit.words else iter(())


def sees_std(function: Function, name: str, symbols: Symbols) -> bool:
    """Whether a `using` may give it the standard library's function of this name."""
    home = symbols.home_of(function)
    used = [
        text for at in range(len(home) + 1) for text in symbols.using_directives.get(home[:at], ())
    ]
    declared = (each for each in symbols.named(name) if isinstance(each, Declaration))
    used += [each.type.code for each in declared if each.kind is Declares.IMPORT]
    return "namespace" in function.words or any("std" in text for text in used)


def sets_a_size(conditional: Conditional) -> bool:
    return any(_SETS_A_SIZE.search(branch.body.code) for branch in conditional.branches)
