from collections.abc import Iterator
from dataclasses import replace

from waveport.analysis.facts import Trace
from waveport.analysis.reductions import reductions
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, HostWidth, Role
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Cause, Place, Report, changed, quote, rule
from waveport.vendors.vocabulary import names_lane, names_warp

LADDER = changed(
    """
    __global__ void row_sums(const float* x, float* sums) {
      float v = x[threadIdx.x];
      for (int d = warpSize / 2; d > 0; d /= 2) v += __shfl_down_sync(__activemask(), v, d);
      if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = v;
    }
    """,
    "d = warpSize / 2",
    "d = 16",
)
STRIDE = changed(
    """
    __global__ void total(const int* x, int* sum, int n) {
      const int lane = threadIdx.x % warpSize;
      for (int i = lane; i < n; i += 32) atomicAdd(sum, x[i]);
    }
    """,
    "i += 32",
    "i += warpSize",
)
QUIET = (
    """
    __global__ void total(const int* x, int* sum, int n) {
      const int lane = threadIdx.x % warpSize;
      if (lane < 32) for (int i = lane; i < n; i += 32) atomicAdd(sum, x[i]);
    }
    """,
    """
    __global__ void sums(const int* x, int* out) {
      using Reduce = cub::WarpReduce<int, 32>;
      __shared__ typename Reduce::TempStorage scratch[4];
      const int total = Reduce(scratch[threadIdx.x / 32]).Sum(x[threadIdx.x]);
      if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = total;
    }
    """,
)
_HINT = "Use one width throughout: either `warpSize`, or 32, with 32 as the width of any shuffle."


@rule(
    "lane-index-mismatch",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    LADDER,
    STRIDE,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def lane_index_mismatch(unit: Unit) -> Iterator[Report]:
    """Groups of 32 and the hardware's width index the same data.

    Either width is right alone. Together they agree on NVIDIA and part ways on a 64-lane wave:
    rows mix, items are skipped or sums count twice. hipCUB's `WarpReduce` and `WarpScan` span the
    whole wave unless they are given a width.
    """
    for trace in unit.device_traces:
        # A launch that is sized for another width than its kernel's has a rule of its own.
        missized = any(launch.block.value.marked(HostWidth) for launch in trace.launched_as)
        if not (trace.handles_halves or trace.fits_half_a_wave or missized):
            for check in (_ladders, _scans, _strides, _products, _primitives, _names):
                if reports := list(check(unit, trace)):
                    yield from reports
                    break


def _report(unit: Unit, trace: Trace, at: Place, message: str, *causes: Cause) -> Report:
    narrow = [(split, "groups of 32") for split in trace.splits_of(LOGICAL_WARP)]
    return Report(
        at,
        f"Wrong result on {unit.target.card}: widths of 32 and 64 are mixed here",
        message,
        _HINT,
        causes=[
            *causes,
            *((split.site, label) for split, label in narrow[:3]),
            *((split.constant, "32 here") for split, _ in narrow[:1]),
        ],
    )


def _ladders(unit: Unit, trace: Trace) -> Iterator[Report]:
    for lanes, ladder, _, groups in reductions(trace):
        if lanes == WIDE_WAVE and groups and all(g.width == LOGICAL_WARP for g in groups):
            yield _report(
                unit,
                trace,
                (ladder[0].start or ladder[0].site)
                if unit.owns(ladder[0].site)
                else groups[0].site,
                f"The shuffles combine all 64 lanes of a wave there, but {quote(groups[0].site)} "
                "forms groups of 32, so each group's result takes in its neighbour's data.",
                (ladder[0].site, "spans 64 lanes"),
                (groups[0].site, "groups of 32"),
            )


def _scans(unit: Unit, trace: Trace) -> Iterator[Report]:
    for test in trace.comparisons:
        wide_steps = test.right.follows_hardware and LOGICAL_WARP in test.right.options
        if test.left.is_a(Role.LANE, LOGICAL_WARP) and wide_steps and len(test.right.options) == 6:
            message = f"{quote(test.site)} holds a lane of 32 against steps that span 64 lanes."
            yield _report(unit, trace, test.site, message, (test.right.origin, "spans 64 lanes"))


def _strides(unit: Unit, trace: Trace) -> Iterator[Report]:
    for stride in trace.strides:
        lane, step = stride.start.split, stride.step
        if lane is None or lane.role is not Role.LANE or step.number is None:
            continue
        if lane.by_hardware and step.number == LOGICAL_WARP and not step.follows_hardware:
            effect = "lanes 32–63 repeat the items of the next step"
        elif lane.width == LOGICAL_WARP and step.is_hardware_width:
            effect = "every other run of 32 items is skipped"
        else:
            continue
        message = (
            f"By {quote(lane.site)} a group has {lane.width} lanes there, but "
            f"{quote(stride.site)} steps by {step.number}, so {effect}."
        )
        report = _report(unit, trace, stride.site, message, (lane.site, f"{lane.width} lanes"))
        harmless = lane.by_hardware and not stride.accumulates  # it only repeats a copy
        yield replace(report, severity=Severity.NOTE) if harmless else report


def _products(unit: Unit, trace: Trace) -> Iterator[Report]:
    for mix in trace.mixes:
        other = mix.other.split
        if mix.split.role is Role.WARP:
            message = (
                f"{quote(mix.split.site)} counts groups of {mix.split.width}, but "
                f"{quote(mix.site)} scales it by the hardware's 64."
            )
        elif mix.split.by_hardware or (other and other.by_hardware):
            message = (
                f"{quote(mix.site)} steps by 32 items, and a wave has 64 lanes there, "
                "so lanes 32–63 land on the next step's items."
                if mix.split.by_hardware
                else f"{quote(mix.site)} gives each wave 32 items, and a wave has 64 lanes there, "
                "so both halves of a wave take the same items."
            )
        else:
            continue
        yield _report(unit, trace, mix.site, message, (mix.split.site, f"width {mix.split.width}"))


def _primitives(unit: Unit, trace: Trace) -> Iterator[Report]:
    for name, site in trace.wave_wide_types if trace.logical_warps else ():
        message = (
            f"Without a width, hipCUB's `{name}` spans all 64 lanes, but "
            f"{quote(trace.logical_warps[0].site)} forms groups of 32."
        )
        hint = f"Give it the width: `{name}<T, 32>`."
        yield replace(_report(unit, trace, site, message), hint=hint)


def _names(unit: Unit, trace: Trace) -> Iterator[Report]:
    lanes = [s for s, name in trace.split_names.items() if s.role is Role.LANE and names_lane(name)]
    warps = [s for s, name in trace.split_names.items() if s.role is Role.WARP and names_warp(name)]
    if not lanes or not warps or len(_widths(trace, Role.LANE) | _widths(trace, Role.WARP)) != 2:
        return
    apart = _widths(trace, Role.LANE).isdisjoint(_widths(trace, Role.WARP))
    lane, warp = lanes[0], warps[0]
    if apart and (lane.by_hardware or warp.by_hardware):
        message = (
            f"`{trace.split_names[lane]}` counts in groups of {lane.width} there and "
            f"`{trace.split_names[warp]}` in groups of {warp.width}, so the pair no longer names "
            "one thread."
        )
        narrow, wide = sorted((lane, warp), key=lambda split: split.width)
        yield _report(unit, trace, narrow.site, message, (wide.site, "groups of 64"))


def _widths(trace: Trace, role: Role) -> set[int]:
    return {split.width for split in trace.splits if split.role is role}
