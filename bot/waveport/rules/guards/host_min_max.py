import re
from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.edits import is_unshadowed
from waveport.analysis.events import Call, Operand
from waveport.analysis.host_code import sees_std, traces_with_min_max
from waveport.analysis.terms import Formula
from waveport.analysis.unit import Unit
from waveport.cpp.overloads import resolve
from waveport.cpp.scopes import Overloads
from waveport.findings import CompilerWarning, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.headers import MATH_TRANSLATED_SUFFIXES

_EXTENDED = "__HIP_DEFINE_EXTENDED_HOST_MIN_MAX__"
_WHOLE_LITERAL = re.compile(r"\d+\.0*[fF]?")
_ROUNDS = re.compile("(?:ceil|floor|round|rint|trunc)f?")

SCALE = changed(
    """
    #include <cuda_runtime.h>

    float scale_for(float largest) { return 127.f / max(largest, 1e-6f); }
    """,
    "max(",
    "fmaxf(",
)
QUIET = (
    "__device__ float relu(float x) { return max(x, 0.f); }",
    "int rows(int n) { return max(n, 1); }",
    "#include <algorithm>\nfloat relu(float x) { return std::max(x, 0.f); }",
    "#include <algorithm>\nusing namespace std;\nfloat relu(float x) { return max(x, 0.f); }",
    "float max(float a, float b);\nfloat relu(float x) { return max(x, 0.f); }",
)


@rule(
    "host-min-max",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    SCALE,
    quiet=QUIET,
    compiler_warns=CompilerWarning.HOST_MIN_MAX,
)
def host_min_max(unit: Unit) -> Iterator[Report]:
    """Host code gives `min` or `max` a fraction or a huge number, and HIP's take only `int`.

    CUDA declares them for every arithmetic type. With HIP, `max(0.25f, 0.75f)` builds on the host
    and is 0. PyTorch's translator also turns `std::max(` in a `.cu` file into `::max(`.
    """
    if unit.symbols.supplies(_EXTENDED):
        return
    rewrites = unit.file.path.endswith(MATH_TRANSLATED_SUFFIXES) and unit.compilation.is_pytorch
    for trace in traces_with_min_max(unit, with_std=rewrites):
        for call in trace.all(Call):
            if call.name not in ("min", "max") or len(call.arguments) != 2:
                continue
            is_real = any(each.value.type.is_float for each in call.arguments)
            has_fraction = is_real and any(map(_may_have_a_fraction, call.arguments))
            is_huge = any(n >= 2**31 for each in call.arguments for n in each.value.candidates)
            if (has_fraction or is_huge) and _means_hips(call, rewrites):
                yield _report(call, has_fraction)


def _report(call: Call, has_fraction: bool) -> Report:
    in_floats = all(each.value.type.name == "float" for each in call.arguments)
    exact = f"f{call.name}{'f' * in_floats}"
    cuts = f"cuts its arguments to {'whole numbers' if has_fraction else '32 bits'}"
    translated = isinstance(call.callee, ir.Name) and call.callee.spelling.startswith("std")
    stated = f"`std::{call.name}` with its type stated"
    return Report(
        call.site,
        f"Wrong result with HIP: `{call.name}` takes only `int` on the host",
        f"PyTorch's translator drops the `std`, and {quote(call.site)} then {cuts}."
        if translated
        else f"{quote(call.site)} {cuts} there.",
        f"Use `{exact}`, or {stated}." if has_fraction else f"Use {stated}.",
        fix=[call.name_site.span.replaced_by(exact)]
        if _keeps_meaning(call, exact) and not translated
        else (),
    )


def _may_have_a_fraction(operand: Operand) -> bool:
    value = operand.value
    is_rounded = isinstance(value.term, Formula) and _ROUNDS.fullmatch(value.term.symbol)
    literal = operand.expression
    is_whole = isinstance(literal, ir.Constant) and _WHOLE_LITERAL.fullmatch(literal.text)
    return not is_rounded and not is_whole and not value.type.integer_bits


def _means_hips(call: Call, rewrites: bool) -> bool:
    frame, callee, symbols = call.at.frame, call.callee, call.at.frame.scope.symbols
    if not isinstance(callee, ir.Name) or frame.may_be_on_device or not frame.function:
        return False
    spellings = [call.name, f"::{call.name}", *[f"std::{call.name}"] * rewrites]
    if callee.spelling not in spellings or call.name in symbols.macros:
        return False
    if sees_std(frame.function, call.name, symbols):
        return False
    meaning = frame.scope.lookup(call.name)
    if not isinstance(meaning, Overloads):
        return meaning is None
    own = resolve(frame.scope, call.name, [each.value.type for each in call.arguments])
    return all(symbols.places(each.function) == {"__device__"} for each in own)


def _keeps_meaning(call: Call, exact: str) -> bool:
    """CUDA's `max` of two floats or doubles is defined as `fmaxf` or `fmax`."""
    function = call.at.frame.function
    is_real = all(each.value.type.name in ("float", "double") for each in call.arguments)
    has_one_type = function is not None and not function.templates
    return is_real and has_one_type and call.site.is_plain and is_unshadowed(exact, call)
