from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.cpp.syntax import occurrences
from waveport.cpp.text import Span
from waveport.findings import Effect, Severity
from waveport.rules.rule import STOPPED, UNDECLARED, Report, changed, rule
from waveport.vendors.naming import vendor_by_name

_SUCCESSORS = {
    "__HIP_PLATFORM_HCC__": "__HIP_PLATFORM_AMD__",
    "__HCC__": "__HIP_PLATFORM_AMD__",
    "__HIP_PLATFORM_NVCC__": "__HIP_PLATFORM_NVIDIA__",
}

HCC = changed(
    """
    #ifdef __HIP_PLATFORM_HCC__
    constexpr int kUnroll = 8;
    #else
    constexpr int kUnroll = 4;
    #endif
    """,
    "HCC",
    "AMD",
)
QUIET = (
    """
    #if defined(__HIP_PLATFORM_HCC__) || defined(__HIP_PLATFORM_AMD__)
    constexpr int kUnroll = 8;
    #endif
    """,
)


@rule(
    "removed-hip-macro",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    HCC,
    quiet=QUIET,
    compiler_says=rf"{UNDECLARED}|{STOPPED}",
)
def removed_hip_macro(unit: Unit) -> Iterator[Report]:
    """The code tests for AMD by a name that ROCm 6.0 removed.

    Without `__HIP_PLATFORM_HCC__` and `__HCC__`, the AMD branch silently vanishes. `prop.gcnArch`
    went in the same release.
    """
    for choice in unit.inclusion.choices:
        words = choice.conditional.words
        if words.isdisjoint(_SUCCESSORS) or any(map(_is_current, words)):
            continue
        for branch in choice.conditional.branches:
            for name in sorted(branch.words & _SUCCESSORS.keys()):
                if unit.symbols.supplies(name) or name in unit.policy.defines:
                    continue
                for start in occurrences(
                    unit.file.masked, name, branch.test.start, branch.test.end
                ):
                    span = Span(unit.file, start, start + len(name))
                    yield Report(
                        span,
                        f"This vendor test no longer works: ROCm 6 removed `{name}`",
                        f"`{name}` is no longer defined, so its vendor takes the other branch.",
                        f"Test `{_SUCCESSORS[name]}`.",
                        key=branch.test.code,
                        fix=[span.replaced_by(_SUCCESSORS[name])] if name != "__HCC__" else (),
                    )
    for _, span in unit.uses({"gcnArch"}):
        if unit.view.live[span.start - 1] in ".>":
            yield Report(
                span,
                "Does not build from ROCm 6: `gcnArch` is gone",
                "`hipDeviceProp_t` no longer has this field.",
                "Use `gcnArchName`, a string such as `gfx942:sramecc+:xnack-`.",
                key="gcnArch",
                effect=Effect.BUILD_ERROR,
            )


def _is_current(macro: str) -> bool:
    return macro not in _SUCCESSORS and vendor_by_name(macro) is not None
