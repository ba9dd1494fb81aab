from collections.abc import Iterator

from waveport.analysis.events import ConstantUse, DeviceVariable
from waveport.analysis.host_code import traces_with_warp_size
from waveport.analysis.names import asks_if_defined
from waveport.analysis.unit import Unit
from waveport.analysis.values import RunTimeWidth, Value
from waveport.cpp.preprocessor import Choice
from waveport.cpp.text import Span
from waveport.findings import Assumption, Effect, Releases, Severity
from waveport.rules.rule import Place, Report, changed, rule
from waveport.vendors.macros import WAVEFRONT_MACROS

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
_HINT = (
    "Use a constant that is right for 32 and for 64 lanes, or a template parameter that the host "
    "picks from `prop.warpSize`."
)
_ON_THE_HOST = "exists only in device code"


@rule(
    "warp-size-not-constant",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    BOUND,
    quiet=QUIET,
    assumes=Assumption.CONSTANT_WIDTH,
    compiler_says="constant|warpSize|variable.length|reference to __device__",
)
def warp_size_not_constant(unit: Unit) -> Iterator[Report]:
    """The hardware's width is used where a constant is needed, or on the host.

    From ROCm 7.0 `warpSize` is a run-time value of device code. It cannot size an array, be a
    template argument or shape a launch. `__AMDGCN_WAVEFRONT_SIZE` is deprecated since 6.3 and gone
    in 7.2.
    """
    for trace in unit.traces:
        for use in trace.all(ConstantUse):
            if unit.owns(use.site):
                macro = use.site.macro_body
                at = macro if macro and macro.file is unit.file else use.site
                yield from _reports(
                    unit, at, use.value, f"is a run-time value, and {use.context} needs a constant"
                )
    for launch in unit.launches:
        for part in (launch.grid, launch.block, launch.shared_bytes):
            widths = part.value.marked(RunTimeWidth) if part else []
            if part and any(
                w.name == "warpSize" and not _is_in_a_function(unit, w) for w in widths
            ):
                yield from _reports(unit, part.site, part.value, _ON_THE_HOST)
    for span in _bare_on_the_host(unit):
        width = Value(taint=frozenset({RunTimeWidth("warpSize", span)}))
        yield from _reports(unit, span, width, _ON_THE_HOST)
    for kernel in unit.functions:
        if "__launch_bounds__" in kernel.words and unit.symbols.topics(kernel.specifier_words):
            for value, span in unit.launch_bounds(kernel):
                yield from _reports(
                    unit, span, value, "is a run-time value, and a launch bound needs a constant"
                )
    for name, span in _removed_macros(unit):
        yield Report(
            span,
            f"Breaks with ROCm 7.2: `{name}` is gone",
            f"`{name}` was deprecated in ROCm 6.3, and 7.2 no longer defines it.",
            _HINT,
            key=name,
            releases=Releases(since=(7, 2)),
        )


def _removed_macros(unit: Unit) -> Iterator[tuple[str, Span]]:
    """Their uses in code and in `#if`, unless the file allows for their absence."""
    names = unit.words & WAVEFRONT_MACROS
    if names and not asks_if_defined(unit, WAVEFRONT_MACROS):
        tests = [
            branch for choice in unit.inclusion.choices for branch in choice.conditional.branches
        ]
        in_tests = [(name, b.test) for b in tests for name in sorted(b.words & names)]
        for name, span in (*unit.uses(names), *in_tests):
            if not _depends_on_release(unit, span):
                yield name, span


def _depends_on_release(unit: Unit, span: Span) -> bool:
    around = unit.inclusion.choices_around(span.start) if span.file is unit.file else []
    return any(
        any("VERSION" in word for word in choice.conditional.words) and not _is_open_ended(choice)
        for choice in around
    )


def _is_open_ended(choice: Choice) -> bool:
    """Whether its arm is for all later releases too, as under `VERSION >= 4`."""
    first = choice.conditional.branches[0]
    marks = {token.text[0] for token in first.tokens}
    return choice.taken is first and ">" in marks and marks.isdisjoint("<!")


def _reports(unit: Unit, at: Place, value: Value, problem: str) -> Iterator[Report]:
    for width in value.marked(RunTimeWidth)[:1]:
        # With `rocm` below 7, a branch for old releases is live, and right for them.
        if unit.policy.rocm >= (7, 0) or not _depends_on_release(unit, width.span):
            yield Report(
                at,
                f"Does not build with ROCm 7: `{width.name}` is not a constant",
                f"From ROCm 7.0, `{width.name}` {problem}.",
                "Use `prop.warpSize`." if problem == _ON_THE_HOST else _HINT,
                key=width.name,
                releases=Releases(since=None if problem == _ON_THE_HOST else (7, 0)),
                causes=[(width.span, "a run-time value"), (value.origin, "defined here")],
            )


def _is_in_a_function(unit: Unit, width: RunTimeWidth) -> bool:
    return width.span.file is unit.file and unit.view.function_at(width.span.start) is not None


def _bare_on_the_host(unit: Unit) -> Iterator[Span]:
    for trace in traces_with_warp_size(unit):
        for use in trace.all(DeviceVariable):
            frame = use.at.frame
            inside = frame.scope.enclosing_class
            may_be_inherited = inside and inside.definition.bases
            if not use.site.calls and not frame.may_be_on_device and not may_be_inherited:
                yield use.site.span
