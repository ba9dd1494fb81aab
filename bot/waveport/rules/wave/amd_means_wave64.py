from collections.abc import Iterator

from waveport.analysis.events import Call, Operation
from waveport.analysis.lanes import may_be_for_64_lanes
from waveport.analysis.reductions import leaders, reductions
from waveport.analysis.slots import shortages
from waveport.analysis.terms import THREAD_X
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Value, VendorWidth, Vote
from waveport.cpp.syntax import Site
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import SHUFFLES

_HINT = "Use `warpSize` in kernels and `prop.warpSize` on the host."

Harm = tuple[Value, Site, str]  # the 64, where it is taken for a wave, and what comes of it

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
    title = f"Wrong result on {unit.target.card}: a wave has 32 lanes, not 64"
    for trace in unit.device_traces if unit.target.wavefront == LOGICAL_WARP else ():
        if any(may_be_for_64_lanes(each.guards) for each in trace.launched_as):
            continue
        for value, site, harm in (*_shuffles(trace), *_groups(trace), *_sizes(trace)):
            for width in value.marked(VendorWidth)[:1]:
                yield Report(
                    width.span if width.span.file is unit.file else site,
                    title,
                    f"`{width.name}` is 64 on {unit.target.card} too, so {quote(site)} {harm}.",
                    _HINT,
                    key=width.name,
                    causes=[(width.span, "64 for a Radeon too"), (site, "taken for one wave")],
                )
        for value, site, harm in _shuffles(trace):
            places = [site.span, *site.calls]
            is_for_amd = unit.is_hip or any(map(unit.symbols.chosen_per_vendor, places))
            if not value.taint and is_for_amd:
                message = f"This is built for {unit.target.card} too, so {quote(site)} {harm}."
                yield Report(site, title, message, _HINT)


def _shuffles(trace: Trace) -> Iterator[Harm]:
    for call in trace.all(Call):
        if call.name not in SHUFFLES or call.owner or may_be_for_64_lanes(call.guards):
            continue
        for index, (value, *_) in enumerate(call.operands[1:3]):
            if max(value.numbers, default=0) >= (WIDE_WAVE if index else LOGICAL_WARP):
                yield value, call.site, "reaches for lanes that do not exist"


def _groups(trace: Trace) -> Iterator[Harm]:
    """Groups of 64 that are expected to act as one wave."""
    operations = trace.all(Operation)
    widths = {each.result.split: each.right.value for each in operations[::-1] if each.result.split}
    for lanes, ladder, _, groups in reductions(trace):
        for group in groups if lanes == LOGICAL_WARP else ():
            if group.width == WIDE_WAVE and group in widths:
                yield widths[group], ladder[0].site, "reduces only half of each group"
        sizes = [launch.block_shape[0] for launch in trace.launched_as]
        is_whole_block = groups and groups[0].width == WIDE_WAVE and groups[0] not in widths
        if lanes == LOGICAL_WARP and is_whole_block and sizes:
            yield sizes[0], ladder[0].site, "reduces only half of the block"
    for each in operations:
        left, right = each.left.value, each.right.value
        if left.marked(Vote) and left.role is Role.MASK and right.splits(Role.LANE, WIDE_WAVE):
            yield right, each.site, "looks for the votes of lanes that do not exist"
    elected = [group for store in trace.stores if store.atomic for group in leaders(store.guards)]
    for call in trace.all(Call):
        if call.name in ("__shfl", "__shfl_sync") and len(call.operands) == 2:
            for group in elected if call.operands[1].value.number == 0 else ():
                if group.width == WIDE_WAVE and group in widths:
                    yield widths[group], call.site, "does not reach the group's second wave"
    for _, stride in trace.strides:
        lane = stride.start.split
        if lane and lane.by_hardware and lane.role is Role.LANE and stride.step.number == WIDE_WAVE:
            yield stride.step, stride.site, "skips every other run of 32 items"
        elif stride.start.term == THREAD_X and stride.step.is_hardware_width:
            for launch in trace.launched_as[:1]:
                if (row := launch.block_shape[0]).number == WIDE_WAVE:
                    yield row, stride.site, "has two waves repeat each other's items"


def _sizes(trace: Trace) -> Iterator[Harm]:
    for store, warp, size, _ in shortages(trace):
        if warp.by_hardware:
            yield size, store.site, "writes past the array's end"
    # Each row of the block is meant for one warp, and the kernel also numbers real waves.
    waves = [split for split in trace.splits if split.by_hardware and split.role is Role.WARP]
    shuffles = any(call.name in SHUFFLES for call in trace.all(Call))
    for launch in trace.launched_as if waves and shuffles else ():
        row, *others = launch.block_shape
        if row.number == WIDE_WAVE and others and others[0].number != 1:
            yield row, waves[0].site, "counts two waves in each row of the block"
