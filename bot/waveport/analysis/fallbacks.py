"""What an AMD build is left with when a test of NVIDIA's macros goes against it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from waveport.analysis.unit import Unit
from waveport.cpp.conditions import Absent, evaluate
from waveport.cpp.directives import Branch
from waveport.cpp.guards import definitions
from waveport.cpp.outline import Function
from waveport.cpp.preprocessor import Choice
from waveport.cpp.text import Span, blank_ranges, words_of
from waveport.cpp.variables import declarations
from waveport.findings import Effect
from waveport.project.flags import Flags
from waveport.vendors.naming import names_amd

_FAILS = re.compile(
    r"\b(?:(?:static_)?assert|\w*(?:ASSERT|CHECK)\w*)\s*\(\s*(?:false|0|!\s*\")"
    r"|\b(?:__trap|__builtin_trap|abort|exit|AT_ERROR)\s*\(|\bthrow\b"
)
_IDLE = re.compile(
    r"[\s{}]*(?:\(\s*void\s*\)\s*\w+|\w*UNUSED\w*\s*\(.*|(?:f?printf|puts)\s*\(.*|return\s*(?:[\d.]+f?|\{\s*\})?"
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
_EXOTIC = re.compile(r"::|half|bfloat|fp8|warpSize|\b(?:16|31|32)\b")
_OUTER_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_BUILT_IN = re.compile(
    r"(?:thread|block|grid)(?:Idx|Dim)|u?int\d*(?:_t)?|size_t|float[24]?|double|unsigned|bool|auto"
    r"|long|const|constexpr|else|break|continue|true|false|__shared__"
)
_CALL = re.compile(r"(\w+)\s*[(<]")
_PORTABLE = frozenset(
    {"if", "for", "while", "return", "sizeof", "min", "max", "__syncthreads", "atomicAdd", "__ldg"}
    | {"fmaxf", "fminf", "fmaf", "fabsf", "expf", "logf", "sqrtf", "rsqrtf", "tanhf"}
)


class Fallback(NamedTuple):
    choice: Choice
    macro: str
    lost: Branch | None  # what NVIDIA compiles instead
    outcome: str  # completes "AMD is left with …"
    at: Span | None  # the `#error` or the stub
    function: Function | None
    only_skips_a_launch: bool = False

    @property
    def test(self) -> Branch:
        return self.choice.conditional.branches[0]


def effect_of(unit: Unit, loss: Fallback) -> Effect:
    if any(error.span == loss.at for error in unit.inclusion.errors):
        return Effect.BUILD_ERROR
    return Effect.RUN_TIME_FAILURE if loss.at else Effect.WRONG_RESULT


def fares_no_better(unit: Unit, loss: Fallback, macros: Mapping[str, str]) -> bool:
    """Whether a build that had NVIDIA's `macros` as well would be left with the same."""
    if unit.symbols.supplies(loss.macro):  # the project's own value would replace ours
        known = {**unit.symbols.macros, **definitions(macros)}
        return evaluate(loss.test.tokens, lambda name: known.get(name, Absent.UNKNOWN)) is False
    compilation = unit.project.compilation(unit.compilation.path, unit.target, Flags(macros))
    inclusion = compilation.preprocess(unit.deadline).inclusions.get(unit.file.path)
    same = [c for c in inclusion.choices if c.start == loss.choice.start] if inclusion else []
    ours = loss.choice.taken and loss.choice.taken.span.start
    if any(each.certain and ours == (each.taken and each.taken.span.start) for each in same):
        return True
    if not inclusion or not loss.lost or not any(each.certain for each in same):
        return False
    # It may take the arm that AMD loses, and find that emptied by a test inside.
    _, start, end = loss.choice.conditional.span
    inside = [each for each in inclusion.choices if start < each.start < end]
    theirs = blank_ranges(unit.file.masked, inclusion.dead)[start:end]
    return bool(inside) and all(each.certain for each in inside) and _is_stub(theirs)


def is_plain_arithmetic(unit: Unit, loss: Fallback) -> bool:
    """Whether what AMD loses is certain to build for it, and to mean the same."""
    code = loss.lost.body.code if loss.lost else ""
    calls = set(_CALL.findall(re.sub(r"\s<|<<", " ", code)))
    if not code or _EXOTIC.search(code) or not calls <= _PORTABLE:
        return False
    # A name that stands under another test for NVIDIA would be undeclared.
    around = loss.function.words if loss.function else ()
    names = set(_OUTER_NAME.findall(code)).difference(_PORTABLE, around)
    outer = (name for name in names if not any(declarations(code, name)))
    return all(unit.symbols.defines(name) or _BUILT_IN.fullmatch(name) for name in outer)


def is_never_called(unit: Unit, loss: Fallback) -> bool:
    function = loss.function
    if function is None or unit.kind(function) == "kernel":
        return False
    # Its own branch for NVIDIA may name it too, as a wrapper's does.
    in_itself = function.name in words_of(function.body.code)
    return not in_itself and unit.only_nvidia_uses(function)


def losses(unit: Unit, macros: frozenset[str]) -> Iterator[Fallback]:
    """For each conditional on one of `macros` that leaves AMD without working code."""
    choices = [each for each in unit.inclusion.choices if each.certain]
    asked = {word for choice in choices for word in choice.conditional.words}
    derived = _derived_from(unit, macros, {n for n in asked if not unit.symbols.supplies(n)})
    for choice in choices:
        conditional, taken = choice.conditional, choice.taken
        words = unit.symbols.through_macros(conditional.words)
        tested = sorted(words & macros) or [
            derived[word] for word in sorted(conditional.words & derived.keys())
        ]
        if not tested or _is_defined_for_hip(unit, tested[0], choice):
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
        elif function and lost and _skips_the_launch(unit, choice, lost, function):
            yield Fallback(choice, tested[0], lost, "no launch", None, function, True)
        elif not function and lost and not taken and not unit.is_header:
            kernel = re.search(r"__global__[^;{]*\{", lost.body.code)
            if kernel and "<<<" in unit.view.code and "__CUDA_ARCH__" in tested:
                yield Fallback(choice, tested[0], lost, "no kernel at all", None, None)


def _derived_from(unit: Unit, macros: frozenset[str], absent: set[str]) -> dict[str, str]:
    """The `absent` ones that a test of one of `macros` would have defined, and which that is."""
    walk = unit.symbols.preprocessor
    return {
        name: min(choice.conditional.words & macros)
        for inclusion in (walk.inclusions.values() if absent else ())
        for choice in inclusion.choices
        if not macros.isdisjoint(choice.conditional.words)
        if not any(map(names_amd, choice.conditional.words))
        for branch in choice.conditional.branches
        for name in branch.defined_names
        if name in absent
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


def _skips_the_launch(unit: Unit, choice: Choice, lost: Branch, function: Function) -> bool:
    if "<<<" not in lost.body.code or "<<<" in function.text(function.body):
        return False
    is_idle = choice.taken is None or _is_stub(choice.taken.body.code)
    after = unit.view.code[choice.conditional.span.end : function.body.end]
    return is_idle and _is_stub(after) and _is_unconditional(unit, choice, function)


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
