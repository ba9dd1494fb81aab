import re
from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.events import Allocation, Call, Launch, Operand
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Place, Report, changed, rule

_ASKS_THE_DEVICE = re.compile(r"[sS]haredMem(ory)?Per|major")

DYNAMIC = changed(
    """
    __global__ void work(float* x) { extern __shared__ float tile[]; }
    void run(float* x) { work<<<1, 256, 96 * 1024>>>(x); }
    """,
    "96",
    "64",
)
QUIET = (
    """
    __global__ void work(float* x);
    void run(float* x, const cudaDeviceProp& prop) {
      if (prop.sharedMemPerBlockOptin >= 96 * 1024) work<<<1, 256, 96 * 1024>>>(x);
    }
    """,
)


@rule(
    "shared-memory-limit",
    Severity.CRITICAL,
    Effect.RUN_TIME_FAILURE,
    DYNAMIC,
    quiet=QUIET,
    compiler_says="local memory",
)
def shared_memory_limit(unit: Unit) -> Iterator[Report]:
    """A block asks for more shared memory than the GPU has.

    gfx950 has 160 KiB for a block, and the other targets 64 KiB. Static arrays beyond that do not
    compile; a dynamic request fails when it is made.
    """
    tested = {word for choice in unit.inclusion.choices for word in choice.conditional.words}
    if "__gfx950__" in tested and f"__{unit.target.name}__" not in tested:
        return  # written for the GPU that has more
    for trace in unit.host_traces:
        assert trace.function
        if not any(map(_ASKS_THE_DEVICE.search, trace.function.words)):
            for request in _requests(trace):
                size = request.value.number
                yield from _over(
                    unit, request.site, size, Effect.RUN_TIME_FAILURE, request.value.origin
                )
    for trace in unit.device_traces:
        sized = [(array.bytes, array) for array in trace.all(Allocation) if array.bytes]
        if sized and trace.function and trace.function.template is None:
            _, largest = max(sized, key=lambda pair: pair[0])
            total = sum({array.site.spelled: size for size, array in sized}.values())
            yield from _over(unit, largest.site, total, Effect.BUILD_ERROR, None)


def _requests(trace: Trace) -> Iterator[Operand]:
    for call in trace.all(Call):
        if len(call.arguments) == 3 and "MaxDynamicShared" in ir.name_of(
            call.arguments[1].expression
        ):
            yield call.arguments[2]
    yield from (launch.shared_bytes for launch in trace.all(Launch) if launch.shared_bytes)


def _over(
    unit: Unit, at: Place, size: int | None, effect: Effect, origin: Place | None
) -> Iterator[Report]:
    limit = unit.target.lds_bytes
    outcome = "Does not build for" if effect is Effect.BUILD_ERROR else "The launch fails on"
    if size is not None and size > limit:
        yield Report(
            at,
            f"{outcome} {unit.target.card}: too much shared memory",
            f"This comes to {size:,} bytes for a block, and {unit.target.card} has {limit:,}.",
            "Use smaller tiles where `prop.sharedMemPerBlockOptin` or the vendor calls for them.",
            causes=[(origin, "the size is defined here")],
            effect=effect,
        )
