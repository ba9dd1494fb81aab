from collections.abc import Iterator

from waveport.analysis.events import Call, Event, Launch, Operand
from waveport.analysis.host_code import sets_a_size
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, HostWidth, Role, Value
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import Topic, names_wave_width

_HINT = "On the host, take the width from `prop.warpSize`, and choose any template by it."

LAUNCH = changed(
    """
    #ifdef __GFX9__
    constexpr int kWave = 64;
    #else
    constexpr int kWave = 32;
    #endif

    __global__ void clear(float* x, int n) {
      for (int i = threadIdx.x; i < n; i += kWave) x[i] = 0;
    }
    void run(float* x, int n, const cudaDeviceProp& prop) { clear<<<1, kWave>>>(x, n); }
    """,
    "1, kWave",
    "1, prop.warpSize",
)
QUIET = (
    """
    #ifdef USE_ROCM
    constexpr int kWave = 64;
    #else
    constexpr int kWave = 32;
    #endif
    __global__ void clear(float* x);
    void run(float* x) { clear<<<1, kWave>>>(x); }
    """,
)


@rule(
    "host-device-warp-size",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    LAUNCH,
    quiet=QUIET,
    assumes=Assumption.ONE_WIDTH,
    emulation_shows=True,
)
def host_device_warp_size(unit: Unit) -> Iterator[Report]:
    """A width chosen by a device-only macro differs between a kernel and its launch.

    HIP compiles each file twice. `__GFX9__`, `__gfx942__` and `__HIP_DEVICE_COMPILE__` exist only
    in the device pass, so the host pass takes the other branch: 32 for an Instinct GPU, or 64 for a
    Radeon. In a header that sizes no launch itself, such a width is a note.
    """
    launches = [*_host_uses(unit), *_host_tests(unit)]
    yield from launches
    if unit.is_header and not launches:
        yield from _exported(unit)


def _exported(unit: Unit) -> Iterator[Report]:
    for name, place, _ in unit.constants(names_wave_width):
        for width in unit.value_of(place, on_host=True).marked(HostWidth)[:1]:
            yield Report(
                place,
                f"`{name}` is {width.number} on the host and {width.on_device} in kernels on "
                f"{unit.target.card}",
                f"The macro that makes `{name}` {width.on_device} exists only in the device pass, "
                "so a launch must not be sized with it.",
                _HINT,
                key=name,
                severity=Severity.NOTE,
            )


def _host_uses(unit: Unit) -> Iterator[Report]:
    for trace in unit.host_traces if unit.has_two_passes else ():
        sized: list[tuple[Event | Operand, Value, str]] = []
        for launch in trace.all(Launch):
            sized += [(launch.block, launch.block.value, "block")]
            sized += [(launch.grid, launch.grid.value, "grid")]
            if launch.shared_bytes:
                sized += [(launch.shared_bytes, launch.shared_bytes.value, "shared memory")]
            sized += [(launch, value, "template argument") for value in launch.template_arguments]
            if any(unit.symbols.topics(k.words) & Topic.WAVE for k in unit.kernels_of(launch)):
                sized += [(each, each.value, "argument") for each in launch.arguments]
            sized += [(test, test.left, "choice of a launch") for test in launch.guards]
        for call in trace.all(Call):
            if "Malloc" in call.name:
                sized += [(part, part.value, "buffer") for part in call.arguments[1:2]]
        for use, value, what in sized:
            for width in value.marked(HostWidth)[:1]:
                if what == "shared memory" and _is_merely_larger(value, width):
                    continue
                yield Report(
                    width.test or use.site,
                    f"Wrong launch on {unit.target.card}: `{width.name}` is {width.number} on "
                    f"the host and {width.on_device} in the kernel",
                    f"The macro that makes `{width.name}` {width.on_device} exists only in the "
                    f"device pass, so this {what} is worked out with {width.number}.",
                    _HINT,
                    key=width.name,
                    causes=[
                        (width.span, f"{width.on_device} in the device pass only"),
                        (value.origin, "sized here"),
                        (use.site if width.test else None, "used here"),
                    ],
                )


def _host_tests(unit: Unit) -> Iterator[Report]:
    """An `#if WIDTH == 64` or `#ifdef __GFX9__` that sets a size, or launches, in a launcher."""
    for trace in unit.host_traces:
        launches = trace.all(Launch)
        for choice in (
            unit.choices_of_the_host(trace.function) if launches and trace.function else ()
        ):
            conditional, first = choice.conditional, choice.conditional.branches[0]
            asks = any(
                names_wave_width(word) or "GFX" in word.upper() for word in conditional.words
            )
            if asks and sets_a_size(conditional):
                yield Report(
                    first.span,
                    f"Wrong launch on {unit.target.card}: the host does not know the GPU here",
                    f"{quote(first.span)} goes one way for {unit.target.card}'s kernels and the "
                    "other way on the host, which is where this function runs.",
                    _HINT,
                    key=first.test.code,
                    causes=[(launches[0].site, "launched here")],
                )


def _is_merely_larger(size: Value, width: HostWidth) -> bool:
    """A slot for each warp of 32 is more than waves of 64 need."""
    return width.number < width.on_device and bool(size.splits(Role.COUNT, LOGICAL_WARP))
