import re
from collections.abc import Iterator
from itertools import chain

from waveport.analysis import ir
from waveport.analysis.edits import is_unshadowed
from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.findings import CompilerWarning, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_EXTENDED = "__HIP_DEFINE_EXTENDED_HOST_MIN_MAX__"
_WITH_STD = re.compile(r"\bm(?:in|ax)\(\s*[^\s)]")
_WITHOUT_STD = re.compile(r"(?<![\w.>])(?<!\w::)m(?:in|ax)\s*\(\s*[^\s)]")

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
    """Host code gives `min` or `max` a floating-point number, and HIP's take only `int`.

    CUDA declares them for every arithmetic type. With HIP, `max(0.25f, 0.75f)` builds on the host
    and is 0. PyTorch's translator also turns `std::max(` in a `.cu` file into `::max(`.
    """
    if unit.words.isdisjoint(("min", "max")) or unit.symbols.supplies(_EXTENDED):
        return
    path = unit.file.path
    rewrites = unit.compilation.is_pytorch and path.endswith((".cu", ".cuh"))
    if "std" in chain(*unit.symbols.using_directives.values()):
        return
    for trace in unit.host_traces_with(_WITH_STD if rewrites else _WITHOUT_STD):
        for call in trace.all(Call):
            if call.name not in ("min", "max") or len(call.arguments) != 2:
                continue
            types = [each.value.type for each in call.arguments]
            if not any(each.is_float for each in types) or not _means_hips(unit, call, rewrites):
                continue
            in_floats = all(each.name == "float" for each in types)
            exact = f"f{call.name}{'f' * in_floats}"
            translated = call.name_site.spelled.code.startswith("std")
            yield Report(
                call.site,
                f"Wrong result with HIP: `{call.name}` takes only `int` on the host",
                f"PyTorch's translator drops the `std`, and {quote(call.site)} then cuts its "
                "arguments to whole numbers."
                if translated
                else f"{quote(call.site)} cuts its arguments to whole numbers there.",
                f"Use `{exact}`, or `std::{call.name}` with its type stated.",
                fix=[call.name_site.span.replaced_by(exact)]
                if _keeps_meaning(call, exact) and not translated
                else (),
            )


def _means_hips(unit: Unit, call: Call, rewrites: bool) -> bool:
    frame, callee = call.at.frame, call.callee
    if not isinstance(callee, ir.Name) or not unit.owns(call.site):
        return False
    spellings = [call.name, f"::{call.name}", *[f"std::{call.name}"] * rewrites]
    if callee.spelling not in spellings or call.name in unit.symbols.macros:
        return False
    uses_std = frame.function is not None and "namespace" in frame.function.words
    return frame.scope.lookup(call.name) is None and not uses_std


def _keeps_meaning(call: Call, exact: str) -> bool:
    """CUDA's `max` of two floats or doubles is defined as `fmaxf` or `fmax`."""
    is_real = all(each.value.type.name in ("float", "double") for each in call.arguments)
    return is_real and call.site.is_plain and is_unshadowed(exact, call)
