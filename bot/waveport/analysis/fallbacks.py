"""What an AMD build is left with when a test of NVIDIA's macros goes against it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.unit import Unit
from waveport.cpp.directives import Branch
from waveport.cpp.outline import Function
from waveport.cpp.preprocessor import Choice
from waveport.cpp.text import Span, blank_ranges, words_of
from waveport.vendors.naming import names_amd

_FAILS = re.compile(
    r"\b(?:(?:static_)?assert|\w*(?:ASSERT|CHECK)\w*)\s*\(\s*(?:false|0|!\s*\")"
    r"|\b(?:__trap|__builtin_trap|abort|exit|AT_ERROR)\s*\(|\bthrow\b"
)
_IDLE = re.compile(
    r"[\s{}]*(?:\(\s*void\s*\)\s*\w+|\w*UNUSED\w*\s*\(.*|printf\s*\(.*|return\s*(?:[\d.]+f?|\{\s*\})?"
    r"|if\s*\([^{}]*\)[\s{]*return"
    r"|(?!return\b|.*atomic)(?:(?:const|constexpr|static|unsigned|extern|__shared__)\s+)*[\w:]+(?:<[^;]*>)?[\s*&]+\w+"
    r"\s*(?:\[[^;]*|=[^;]*)?|using\s[^;]*|)[\s{}]*",
    re.DOTALL,
)
# Losing these changes speed or NVIDIA's own scheduling, not results.
_HINTS = re.compile(
    r"prefetch|discard|nanosleep|__syncwarp|griddepcontrol|setmaxnreg|fence|membar|assume"
    r"|cudaGridDependencySynchronize|cudaTriggerProgrammaticLaunchCompletion|nvtx"
    r"|cp\.async\.(?:commit|wait)|__pipeline_(?:commit|wait)|SetAttribute|MemAdvise|Prefetch"
)
_ATOMIC = re.compile(r"\batomic[A-Z]")


class Fallback(NamedTuple):
    choice: Choice
    macro: str
    lost: Branch | None  # what NVIDIA compiles instead
    outcome: str  # completes "AMD is left with …"
    at: Span | None  # the `#error` or the stub
    function: Function | None


def losses(unit: Unit, macros: frozenset[str]) -> Iterator[Fallback]:
    """For each conditional on one of `macros` that leaves AMD without working code."""
    derived = _derived_from(unit, macros)
    for choice in unit.inclusion.choices:
        conditional, taken = choice.conditional, choice.taken
        words = unit.symbols.through_macros(conditional.words)
        tested = sorted(words & macros) or [
            derived[word] for word in sorted(conditional.words & derived.keys())
        ]
        if not tested or not choice.certain or _is_defined_for_hip(unit, tested[0], choice):
            continue
        if any(map(names_amd, words)):
            continue
        start = conditional.span.start
        if unit.symbols.chosen_per_vendor(conditional.span._replace(end=start)):
            continue
        others = [branch for branch in conditional.branches if branch is not taken]
        lost = next((branch for branch in others if not _is_stub(branch.body.code)), None)
        errors = [e for e in unit.inclusion.errors if taken and e in taken.nodes]
        function = unit.view.function_at(start)
        if errors:
            yield Fallback(choice, tested[0], lost, "an `#error`", errors[0].span, function)
        elif function and (left := _left_with(unit, choice, lost, function)):
            yield Fallback(choice, tested[0], lost, *left, function)
        elif not function and lost and not taken and not unit.is_header:
            kernel = re.search(r"__global__[^;{]*\{", lost.body.code)
            if kernel and "<<<" in unit.view.code and "__CUDA_ARCH__" in tested:
                yield Fallback(choice, tested[0], lost, "no kernel at all", None, None)


def _derived_from(unit: Unit, macros: frozenset[str]) -> dict[str, str]:
    """Feature macros that only a test of one of `macros` would have defined, and which that is."""
    return {
        name: min(choice.conditional.words & macros)
        for inclusion in unit.symbols.preprocessor.inclusions.values()
        for choice in inclusion.choices
        if not macros.isdisjoint(choice.conditional.words)
        if not any(map(names_amd, choice.conditional.words))
        for branch in choice.conditional.branches
        for name in branch.defined_names
        if not unit.symbols.supplies(name)
    }


def _is_defined_for_hip(unit: Unit, macro: str, choice: Choice) -> bool:
    """The project's own value counts, unless it is too low for a `>=` test."""
    first = choice.conditional.branches[0]
    too_low = choice.taken is not first and ">" in first.test.code and "<" not in first.test.code
    return unit.symbols.supplies(macro) and not too_low


def _left_with(
    unit: Unit, choice: Choice, lost: Branch | None, function: Function
) -> tuple[str, Span | None] | None:
    code, taken = unit.view.code, choice.taken
    kept = code[taken.body.start : taken.end] if taken else ""
    failure = _FAILS.search(kept)
    if lost and taken and failure and _is_stub(kept) and _is_unconditional(unit, choice, function):
        start = taken.body.start + failure.start()
        return "a stub that fails", Span(unit.file, start, start + len(failure[0]))
    if lost is None or _only_hints(lost):
        return None
    loses_atomic = _ATOMIC.search(lost.body.code) and "atomic" not in kept
    if loses_atomic and unit.symbols.places(function) == {"__host__", "__device__"}:
        return "the host's non-atomic branch", None
    body = function.text(function.body)
    returns_nothing = "return" in words_of(lost.body.code) and "return" not in function.words
    if returns_nothing and "void" not in function.specifier_words:
        return "a function that returns nothing", None
    # A host function that only reports a missing feature, with `return false`, is doing its job.
    if _is_stub(body) and (unit.kind(function) != "host" or "void" in function.specifier_words):
        return ("an empty body" if not body.strip("{} \t\r\n") else "a stub"), None
    return None


def _is_unconditional(unit: Unit, choice: Choice, function: Function) -> bool:
    """A failure in one arm of a dispatch, such as for one data type, is a declared limit."""
    before = unit.view.code[function.body.start : choice.conditional.span.start]
    return before.count("{") - before.count("}") == 1 and not re.search(r"\bcase\b", before)


def _is_stub(code: str) -> bool:
    plain = blank_ranges(
        code, [m.span() for m in re.finditer(r"#[^\n]*", code)] if "\n" in code else []
    )
    return all(
        _FAILS.search(statement) or _IDLE.fullmatch(statement[:500])
        for statement in plain.split(";")
    )


def _only_hints(branch: Branch) -> bool:
    file, start, end = branch.body
    statements, position = [], start
    for statement in file.masked[start:end].split(";"):
        statements.append((statement, file.text[position : position + len(statement)]))
        position += len(statement) + 1
    return all(_is_stub(masked) or _HINTS.search(written) for masked, written in statements)
