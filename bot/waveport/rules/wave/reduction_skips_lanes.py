from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.edits import is_unshadowed
from waveport.analysis.events import Access, Call, Test
from waveport.analysis.lanes import reach
from waveport.analysis.reductions import Reduction, reductions
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Exchange, Role
from waveport.findings import Assumption, Edit, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import SHUFFLES

LADDER = changed(
    """
    __global__ void total(const float* x, float* sum) {
      float v = x[blockIdx.x * blockDim.x + threadIdx.x];
      for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(__activemask(), v, d);
      if (threadIdx.x % warpSize == 0) atomicAdd(sum, v);
    }
    """,
    "d = 16",
    "d = warpSize / 2",
)
QUIET = (
    """
    __global__ void total(const float* x, float* sum) {
      float v = x[threadIdx.x];
      for (int d = 16; d > 0; d /= 2) v += __shfl_down(v, d);
      if (threadIdx.x % 32 == 0) atomicAdd(sum, v);
    }
    """,
    """
    __global__ void tail(float* out) {
      __shared__ volatile float s[256];
      const int t = threadIdx.x;
      for (int d = 128; d > 32; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); }
      if (t < 32) { s[t] += s[t + 32]; s[t] += s[t + 16]; s[t] += s[t + 8]; }
    }
    """,
)


@rule(
    "reduction-skips-lanes",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    LADDER,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def reduction_skips_lanes(unit: Unit) -> Iterator[Report]:
    """A reduction covers 32 lanes, and its result is taken for the whole wave's.

    A ladder of shuffles from 16 down to 1 is right for groups of 32, in both halves of a wave. It
    is wrong when one lane in 64 speaks for the wave: the data of lanes 32 to 63 never reaches the
    result. The classic `tid < 32` tail in shared memory is right as long as the loop before it
    stops at 32 too.
    """
    title = f"Wrong result on {unit.target.card}: this reduction leaves out lanes 32–63"
    for trace in (trace for trace in unit.device_traces if not trace.fits_half_a_wave):
        for reduction in reductions(trace):
            lanes, ladder, store, groups = reduction
            wide = bool(groups) and all(group.width == WIDE_WAVE for group in groups)
            if lanes == LOGICAL_WARP and wide and not trace.handles_halves:
                step = ladder[0]
                widths = " and drop the shuffles' width" if _has_width(trace, step) else ""
                yield Report(
                    (step.start or step.site) if unit.owns(step.site) else step.site,
                    title,
                    f"The shuffles combine 32 lanes, but by {quote(groups[0].site)} one result "
                    "stands for all 64 lanes of a wave, so half of the data is lost.",
                    f"Take in every distance up to `warpSize / 2`{widths}, or form groups of 32 "
                    "throughout.",
                    label="covers 32 lanes",
                    causes=[
                        (groups[0].site, "one result for 64 lanes"),
                        (step.site, "shuffled here"),
                        (groups[0].constant, "defined as 64"),
                        (store.site, "stored here"),
                    ],
                    fix=_start_at_half_a_wave(trace, reduction),
                )
        yield from _short_scan(trace, title)
        yield from _total_from_lane_31(trace, title)
        yield from _short_tail(trace, title)


def _has_width(trace: Trace, step: Exchange) -> bool:
    return any(
        len(call.operands) > 2
        for call in trace.all(Call)
        if call.name in SHUFFLES and call.site == step.site
    )


def _follows_hardware(access: Access) -> bool:
    limits = [test.right for test in access.guards if test.symbol == "<"]
    return access.writes or any(value.follows_hardware for value in limits)


def _start_at_half_a_wave(trace: Trace, reduction: Reduction) -> list[Edit]:
    """Safe where the kernel's own loop has the only 16, and `warpSize` itself picks the leader."""
    step, *others = reduction.ladder
    if others or step.site.calls or trace.splits_of(32) or _has_width(trace, step):
        return []
    # A later stage that counts the partial results by itself would stay wrong.
    if trace.spells_32 or not all(map(_follows_hardware, trace.array_accesses)):
        return []
    if not all(group.by_hardware and group.constant is None for group in reduction.groups):
        return []
    for loop, stride in trace.strides:
        first = loop.loop.first_value
        if (
            step.start
            and isinstance(first, ir.Constant)
            and first.number == stride.start.number == 16
        ):
            site = loop.at.frame.site(first.node)
            if step.start.holds(site.span) and site.is_plain and is_unshadowed("warpSize", loop):
                return [site.span.replaced_by("warpSize / 2")]
    return []


def _short_scan(trace: Trace, title: str) -> Iterator[Report]:
    scanned = any(store.value and reach(store.value) == LOGICAL_WARP for store in trace.stores)
    for test in trace.all(Test) if scanned and not trace.handles_halves else ():
        lane = test.left.split
        if lane and test.left.is_a(Role.LANE, WIDE_WAVE) and test.right.steps == (1, 2, 4, 8, 16):
            yield Report(
                test.right.origin or test.site,
                title,
                f"The steps end at 16, but {quote(lane.site)} counts 64 lanes there, so the upper "
                "lanes miss the start of the wave.",
                "Run the steps up to `warpSize`.",
                causes=[(test.site, "tested here"), (lane.site, "64 lanes")],
            )


def _total_from_lane_31(trace: Trace, title: str) -> Iterator[Report]:
    taken = [
        (test.site, store.value)
        for store in trace.stores
        for test in store.guards
        if test.left.is_a(Role.LANE, WIDE_WAVE) and (test.symbol, test.right.number) == ("==", 31)
    ] + [
        (call.site, call.operands[0].value)
        for call in trace.all(Call)
        if call.name in ("__shfl", "__shfl_sync") and len(call.operands) == 2
        if call.operands[1].value.number == 31
    ]
    for site, value in taken if not trace.handles_halves and not trace.logical_warps else ():
        steps = value.marked(Exchange) if value and reach(value) == WIDE_WAVE else []
        if steps and all(step.moves_up for step in steps):
            yield Report(
                site,
                title,
                f"The scan spans 64 lanes there, but {quote(site)} takes its total from lane 31.",
                "Take it from lane `warpSize - 1`.",
                causes=[(steps[0].site, "spans 64 lanes")],
            )


def _short_tail(trace: Trace, title: str) -> Iterator[Report]:
    offsets = {
        access.indexes[-1].scale: access
        for access in trace.array_accesses
        if access.indexes[-1].role is Role.THREAD and not access.writes
    }
    halvings = [
        each.limit
        for _, each in trace.strides
        if each.limit and (each.symbol, each.step.number) in ((">>", 1), ("/", 2))
    ]
    for loop in halvings if LOGICAL_WARP in offsets and WIDE_WAVE not in offsets else ():
        if loop.symbol == ">" and loop.right.is_hardware_width:
            yield Report(
                loop.site,
                title,
                f"{quote(loop.site)} stops with 128 values left there, but the tail starts at "
                f"{quote(offsets[LOGICAL_WARP].site)} and takes in only 64.",
                "Stop the loop at 32, like the tail.",
                causes=[(offsets[LOGICAL_WARP].site, "the tail starts here")],
            )
