import re
from collections.abc import Iterator
from itertools import islice

from waveport.analysis.unit import Unit
from waveport.cpp.text import Span
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import UNDECLARED, Report, changed, rule
from waveport.vendors.hipnames import hip_header, hip_name, is_checked

LEFT_OVER = changed(
    """
    #include <hip/hip_runtime.h>

    void clear(void* p, size_t bytes) { (void)cudaMemset(p, 0, bytes); }
    """,
    "cudaMemset",
    "hipMemset",
    path="kernel.hip",
)
QUIET = ("int cudaDeviceCountOfOurOwn();",)


@rule(
    "cuda-api-name",
    Severity.HIGH,
    Effect.BUILD_ERROR,
    LEFT_OVER,
    quiet=QUIET,
    assumes=Assumption.CUDA_NAMES,
    compiler_says=UNDECLARED,
)
def cuda_api_name(unit: Unit) -> Iterator[Report]:
    """A CUDA name is left in a `.hip` file.

    Nothing translates a `.hip` file any further, so the name is undeclared. In `.cu` and `.cuh`
    files CUDA names are normal, since hipify or a compatibility header renames them: a note.
    """
    if not unit.is_hip or unit.is_pytorch_extension:
        for name, span, _ in islice(_cuda_names(unit), 0 if unit.knows_amd else 1):
            yield Report(
                span,
                "Uses CUDA's API names",
                f"An AMD build must translate names such as `{name}`.",
                "Run hipify in the build, or map the names in a compatibility header.",
                key="",
                severity=Severity.NOTE,
            )
        return
    for name, span, renamed in _cuda_names(unit):
        yield Report(
            span,
            f"Does not build for {unit.target.card}: `{name}` is CUDA's name",
            f"Nothing translates a `.hip` file, and no header here maps `{name}`.",
            f"Use `{renamed}`.",
            key="",
            fix=[span.replaced_by(renamed)] if is_checked(name) else (),
        )


def _cuda_names(unit: Unit) -> Iterator[tuple[str, Span, str]]:
    for include in unit.includes:
        if (renamed := hip_header(include.name)) and not unit.ships(include):
            yield include.name, include.span, renamed
    candidates = [word for word in unit.words if word.startswith(("cu", "CU", "__nv_", "nv_"))]
    renames = {word: renamed for word in candidates if (renamed := hip_name(word))}
    for name, span in unit.uses(renames):
        if not _is_local_variable(unit, name, span):
            yield name, span, renames[name]


def _is_local_variable(unit: Unit, name: str, span: Span) -> bool:
    """As in `bool cudaSuccess = …` and `hipError_t cudaError`."""
    function = unit.view.function_at(span.start)
    declared = rf"\b(?:bool|int|auto|unsigned|\w+_t)[\s*&]+{name}\s*[=;,)]"
    return function is not None and bool(re.search(declared, function.text(function.span)))
