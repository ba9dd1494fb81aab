from collections.abc import Iterator

from waveport.analysis.events import Call, Operation, Test
from waveport.analysis.lanes import only_low_lanes
from waveport.analysis.terms import Symbol
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Value
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

ONE_WARP = changed(
    """
    __global__ void clear_rows(float* x, int rows) {
      const int warps = blockDim.x / warpSize;
      for (int r = threadIdx.x / warpSize; r < rows; r += warps) x[r] = 0;
    }
    void run(float* x, int rows) { clear_rows<<<1, rows < 2 ? 32 : 256>>>(x, rows); }
    """,
    "blockDim.x / warpSize",
    "(blockDim.x + warpSize - 1) / warpSize",
)
QUIET = (
    ONE_WARP.fires.replace("? 32", "? 64"),
    ONE_WARP.fires.replace("blockDim.x / warpSize", "max(1, blockDim.x / warpSize)"),
)


@rule(
    "block-below-wave",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    ONE_WARP,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def block_below_wave(unit: Unit) -> Iterator[Report]:
    """A kernel counts its warps as `blockDim.x / WIDTH`, and is launched with less than one wave.

    A block of 32 threads is one warp on NVIDIA. With 64 lanes the count is 0, and for 96 threads it
    leaves out the half-filled wave.
    """
    for trace in unit.device_traces:
        counts = [each for each in trace.all(Operation) if _counts_whole_waves(each)]
        counts = [each for each in counts if not _allows_for_none(trace, each.result)]
        for launch in trace.launched_as if counts else ():
            row = launch.block_shape[0]
            odd = [size for size in row.numbers if size % WIDE_WAVE == LOGICAL_WARP]
            if odd and not only_low_lanes(launch.guards):
                size, count = odd[0], counts[0]
                yield Report(
                    count.site,
                    f"Wrong result on {unit.target.card}: a block of {size} is no whole wave",
                    f"`{launch.kernel}` can be launched with {size} threads. With 64 lanes "
                    f"{quote(count.site)} is then {size // WIDE_WAVE}, so {LOGICAL_WARP} threads "
                    "belong to no counted warp.",
                    "Round the count up, or launch a multiple of the wave's width.",
                    causes=[(launch.block.site, f"{size} threads"), (row.origin, "sized here")],
                )


def _counts_whole_waves(each: Operation) -> bool:
    by_hardware = each.result.is_a(Role.COUNT, WIDE_WAVE) and each.right.value.follows_hardware
    return (
        by_hardware and each.symbol in ("/", ">>") and each.left.value.term == Symbol("blockDim.x")
    )


def _allows_for_none(trace: Trace, count: Value) -> bool:
    """As `max(1, warps)` does, or a path of its own for `warps <= 1`."""
    clamped = [
        each.value for call in trace.all(Call) if call.name == "max" for each in call.arguments
    ]
    tested = [test.left for test in trace.all(Test) if test.right.number is not None]
    sizes = (count.term, Symbol("blockDim.x"))
    return any(value.term in sizes for value in clamped + tested)
