from collections.abc import Iterator

from waveport.findings import Severity
from waveport.rules.rule import Place, Report, changed, rule
from waveport.source.unit import Unit
from waveport.source.values import RunTimeWidth, Value

BOUND = changed(
    """
    __global__ void stage(float* x) {
      __shared__ float part[1024 / warpSize];
      part[threadIdx.x / warpSize] = x[threadIdx.x];
    }
    """,
    "1024 / warpSize",
    "1024 / 32",
)
QUIET = (
    "__global__ void lanes(int* out) { out[threadIdx.x] = threadIdx.x % warpSize; }",
    """
    __global__ void work();
    void run(const cudaDeviceProp& prop) { work<<<1, prop.warpSize>>>(); }
    """,
    "__device__ void tile() { constexpr int warpSize = 32; float row[warpSize]; }",
)
_REMOVED = ("__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__")
_HINT = (
    "Size arrays for either width, or make the width a template parameter that the host picks "
    "from `prop.warpSize`."
)


@rule("warp-size-not-constant", Severity.CRITICAL, BOUND, quiet=QUIET, about_wave_width=True)
def warp_size_not_constant(unit: Unit) -> Iterator[Report]:
    """The hardware's width is used where a constant is needed, or on the host.

    From ROCm 7.0 `warpSize` is a run-time value of device code. It cannot size an array, be a
    template argument or shape a launch. `__AMDGCN_WAVEFRONT_SIZE` is deprecated since 6.3 and gone
    in 7.2.
    """
    for trace in unit.traces:
        for use in trace.constant_uses:
            if unit.owns(use.site):
                macro = use.site.macro_body
                at = macro if macro and macro.file is unit.file else use.site
                yield from _reports(unit, at, use.value, f"cannot be used in {use.context}")
    for launch in unit.launches:
        for part in (launch.grid, launch.block, launch.shared_bytes):
            if part and any(mark.name == "warpSize" for mark in part.value.marked(RunTimeWidth)):
                yield from _reports(unit, part.site, part.value, "does not exist in host code")
    for kernel in unit.functions:
        if "__launch_bounds__" in kernel.words and unit.symbols.topics(kernel.specifier_words):
            for value, span in unit.launch_bounds(kernel):
                yield from _reports(unit, span, value, "cannot be used in `__launch_bounds__`")
    for name, span in unit.uses(_REMOVED):
        if not any(name in choice.conditional.words for choice in unit.reading.choices):
            yield Report(
                span,
                f"Does not build from ROCm 7.2: `{name}` is gone",
                f"`{name}` was deprecated in ROCm 6.3, and 7.2 no longer defines it.",
                _HINT,
                key=name,
            )


def _reports(unit: Unit, at: Place, value: Value, problem: str) -> Iterator[Report]:
    for width in value.marked(RunTimeWidth)[:1]:
        # With `rocm` below 7, a branch for old releases is live, and right for them.
        for_old_releases = any(
            "VERSION" in word
            for choice in unit.reading.choices_around(width.span.start)
            for word in choice.conditional.words
        )
        if unit.policy.rocm >= (7, 0) or not for_old_releases:
            yield Report(
                at,
                f"Does not build with ROCm 7: `{width.name}` is not a constant",
                f"`{width.name}` is only known at run time there, so it {problem}.",
                _HINT,
                key=width.name,
                causes=[(width.span, "a run-time value"), (value.origin, "defined here")],
            )
