from collections.abc import Iterator

from waveport.analysis.events import Call
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Value, VendorWidth
from waveport.cpp.syntax import Site
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import SHUFFLES

LADDER = changed(
    """
    #ifdef USE_ROCM
    #define WARP_SIZE 64
    #else
    #define WARP_SIZE 32
    #endif

    __global__ void total(const float* x, float* sum) {
      float v = x[threadIdx.x];
      for (int d = WARP_SIZE / 2; d > 0; d /= 2) v += __shfl_xor_sync(__activemask(), v, d);
      if (threadIdx.x % WARP_SIZE == 0) atomicAdd(sum, v);
    }
    """,
    "USE_ROCM",
    "__GFX9__",
    target="gfx1100",
)
QUIET = (LADDER.fires,)  # with no Radeon among the targets


@rule(
    "amd-means-wave64",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    LADDER,
    quiet=QUIET,
    assumes=Assumption.ONE_WIDTH,
    emulation_shows=True,
)
def amd_means_wave64(unit: Unit) -> Iterator[Report]:
    """Every AMD build is given a width of 64, and a target has waves of 32.

    Radeons have 32 lanes. A shuffle cannot reach across two of their waves, and a row of 64 threads
    is two waves there. A 64 that only sizes a tile is fine.
    """
    for trace in unit.device_traces if unit.target.wavefront == LOGICAL_WARP else ():
        for value, site, harm in _taken_for_a_wave(trace):
            for width in value.marked(VendorWidth)[:1]:
                yield Report(
                    width.span if width.span.file is unit.file else site,
                    f"Wrong result on {unit.target.card}: a wave has 32 lanes, not 64",
                    f"`{width.name}` is 64 for every AMD GPU, so {quote(site)} {harm}.",
                    "Use `warpSize` in kernels and `prop.warpSize` on the host.",
                    key=width.name,
                    causes=[(width.span, "64 for every AMD GPU"), (site, "taken for one wave")],
                )


def _taken_for_a_wave(trace: Trace) -> Iterator[tuple[Value, Site, str]]:
    shuffles = [call for call in trace.all(Call) if call.name in SHUFFLES and not call.owner]
    for call in shuffles:
        for index, (value, *_) in enumerate(call.operands[1:3]):
            if max(value.numbers, default=0) >= (WIDE_WAVE if index else LOGICAL_WARP):
                yield value, call.site, "reaches for lanes that do not exist"
    # Each row of the block is meant for one warp, and the kernel also numbers real waves.
    waves = [split for split in trace.splits if split.by_hardware and split.role is Role.WARP]
    for launch in trace.launched_as if waves and shuffles else ():
        row, *others = launch.block_shape
        if row.number == WIDE_WAVE and others and others[0].number != 1:
            yield row, waves[0].site, "counts two waves in each row of the block"
