"""The project's own portable stand-ins for intrinsics, where one means just what a call means."""

import re

from waveport.analysis import edits
from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.cpp import integers
from waveport.cpp.directives import Conditional
from waveport.cpp.functions import Function
from waveport.cpp.macros import Macro
from waveport.cpp.overloads import Callee, resolve
from waveport.cpp.text import Span, blank_ranges, occurrences, words_of
from waveport.cpp.types import Type, builtin

_LAYOUT = re.compile(r"[\s\\()]")


def wrapper_for(unit: Unit, call: Call) -> Macro | None:
    """A per-vendor macro, defined before `call`, that passes its operands on and adds the mask."""
    maskless, symbols = call.name.removesuffix("_sync"), unit.symbols
    for macro in symbols.macros.values():
        if maskless not in macro.words or len(macro.parameters or ()) != len(call.operands):
            continue
        forwards = _LAYOUT.sub("", macro.text) == maskless + ",".join(macro.parameters or ())
        is_portable = macro.certain and symbols.chosen_per_vendor(macro.name_span)
        is_defined = symbols.precedes(macro.name_span, call.site.span)
        if forwards and is_portable and is_defined and _names_every_lane(unit, macro, call):
            return macro
    return None


def _names_every_lane(unit: Unit, macro: Macro, call: Call) -> bool:
    """Whether each of its other definitions is the call's intrinsic with a full mask."""
    file = macro.body.file
    inclusion = unit.symbols.preprocessor.inclusions[file.path]
    namesakes = (each for each in inclusion.directives.all(Macro) if each.name == macro.name)
    others = [each for each in namesakes if each.name_span != macro.name_span]
    for other in others:
        operands = re.escape(",".join(other.parameters or ()))
        form = re.fullmatch(rf"{call.name}(\w+|~0[uU]?|-1),{operands}", _LAYOUT.sub("", other.text))
        if not form or not _is_full_mask(unit, form[1], call):
            return False
    around = inclusion.choices_around(macro.name_span.start)
    choices = [each.conditional for each in around if not each.conditional.is_include_guard]
    in_every_arm = len(choices) == 1 and len(choices[0].branches) == len(others) + 1 > 1
    has_else = in_every_arm and not choices[0].branches[-1].test.code
    start = Span(file, 0, 0)
    return macro.name != call.name and has_else and edits.is_same_for_both_vendors(call, start)


def _is_full_mask(unit: Unit, text: str, call: Call) -> bool:
    if text[0] in "~-" or text[0].isdigit():
        return text[0] in "~-" or (integers.literal(text) or (0,))[0] == 2**32 - 1
    value = unit.value_at(text, call)
    is_fixed = value.origin is not None and edits.is_same_for_both_vendors(call, value.origin)
    return value.number in (2**32 - 1, -1) and is_fixed and not edits.is_hidden(text, call)


def function_around(unit: Unit, intrinsic: str, at: Span) -> str | None:
    """How to name a function that is `intrinsic` for NVIDIA, and takes this call's very types."""
    symbols, caller = unit.symbols, unit.view.function_at(at.start)
    named = sorted(name for name in symbols.names if name.endswith(intrinsic.strip("_")))
    wrappers = [
        f for name in named for f in symbols.functions(name) if _forwards(unit, f, intrinsic)
    ]
    if not wrappers or caller is None or caller in wrappers or symbols.kind(caller) == "host":
        return None
    calls = (each for each in unit.trace_of(caller).all(Call) if each.name == intrinsic)
    call = next((each for each in calls if each.name_site == (at, None, ())), None)
    for wrapper in wrappers if call else ():
        assert call
        is_there = symbols.precedes(wrapper.body, at) and symbols.kind(wrapper) == "device"
        if not is_there or not edits.is_same_for_both_vendors(call, wrapper.name_span):
            continue
        types = [each.value.type.plain for each in call.arguments]
        for name in (wrapper.name, f"::{wrapper.qualified_name}"):
            found = resolve(call.at.frame.scope, name, types)
            is_meant = [each.function for each in found] == [wrapper] and not wrapper.scope
            if is_meant and not edits.is_hidden(name, call) and _fits(found[0], intrinsic, types):
                return name
    return None


def _forwards(unit: Unit, function: Function, intrinsic: str) -> bool:
    """Whether an arm that AMD does not take is `return intrinsic(parameters);`, and no more."""
    file, start, end = function.body
    calls = list(occurrences(file.masked, intrinsic, start, end))
    if intrinsic in function.words or not calls:
        return False
    directives = unit.symbols.preprocessor.inclusions[file.path].directives
    inside = [each for each in directives.ranges if start < each[0] < end]
    meant = intrinsic + ",".join(each.name for each in function.parameters) + ";"
    for call in (Span(file, at, at) for at in calls):
        around = (each for each in directives.all(Conditional) if each.span.holds(call))
        others = [
            arm.body[1:] for each in around for arm in each.branches if not arm.body.holds(call)
        ]
        arms_end = next((first for first, _ in inside if first > call.start), end - 1)
        run = blank_ranges(file.masked, inside + others)[start + 1 : arms_end]
        if _LAYOUT.sub("", run).removeprefix("return") != meant:
            return False
    after = file.masked[inside[-1][1] if inside else start + 1 : end - 1]
    return "return" in words_of(function.body.code) or not after.strip()


def _fits(wrapper: Callee, intrinsic: str, types: list[Type]) -> bool:
    """Whether no argument or result is converted, so that the same overload is called."""
    if intrinsic.startswith(("__v", "__nanosleep")) and all(each.integer_bits for each in types):
        types = [builtin("unsigned")] * len(types)  # these have one form
    taken = [wrapper.scope.type(each.type).plain for each in wrapper.parameters]
    if [(t.name, t.pointers) for t in taken] != [(t.name, t.pointers) for t in types]:
        return False
    if not types or intrinsic.startswith(("__st", "__nanosleep")):
        return all(each.is_builtin for each in types)
    result = types[0].element if types[0].pointers else types[-1]
    returns = wrapper.returns
    return result.is_builtin and (returns.name, returns.pointers) == (result.name, result.pointers)
