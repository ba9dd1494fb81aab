from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from waveport.analysis.events import Access, Instantiation, Operation, Test
from waveport.analysis.reductions import reductions
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, HostWidth, Role, Taint, Value
from waveport.analysis.widths import counts_from_the_waves_end
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Cause, Place, Report, changed, quote, rule
from waveport.vendors.vocabulary import WARP_PRIMITIVES, names_lane, names_warp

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
        checks = (_strides,) if trace.fits_half_a_wave else _CHECKS
        if not (trace.handles_halves or missized):
            for check in checks:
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
    for test in trace.all(Test):
        wide_steps = test.right.follows_hardware and LOGICAL_WARP in test.right.steps
        if not test.left.is_a(Role.LANE, LOGICAL_WARP):
            continue
        if wide_steps and len(test.right.steps) == 6:
            message = f"{quote(test.site)} holds a lane of 32 against steps that span 64 lanes."
            yield _report(unit, trace, test.site, message, (test.right.origin, "spans 64 lanes"))
        elif test.symbol in ("==", ">=", ">") and counts_from_the_waves_end(unit, test):
            assert test.left.split
            message = (
                f"{quote(test.left.split.site)} ends at 31, but {quote(test.site)} counts from the "
                "end of a wave, which has 64 lanes there."
            )
            at = test.left.split.site if unit.owns(test.left.split.site) else test.site
            yield _report(
                unit,
                trace,
                at,
                message,
                (test.site, "for 64 lanes"),
                (test.left.split.site.macro_body, "a lane of 32"),
            )


def _strides(unit: Unit, trace: Trace) -> Iterator[Report]:
    for loop, stride in trace.strides:
        lane, step = stride.start.split, stride.step
        if (
            lane is None
            or lane.role is not Role.LANE
            or step.number is None
            or stride.symbol != "+"
        ):
            continue
        is_32 = step.number == LOGICAL_WARP and not step.follows_hardware
        if lane.by_hardware and is_32 and not trace.fits_half_a_wave:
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
        adds = loop.loop.accumulates or any(
            a.atomic for a in trace.between(Access, loop.time, loop.end)
        )
        harmless = lane.by_hardware and not adds  # it only repeats a copy
        yield replace(report, severity=Severity.NOTE) if harmless else report


def _products(unit: Unit, trace: Trace) -> Iterator[Report]:
    for each in trace.all(Operation):
        index, other = each.left.value, each.right.value
        if index.split is None:
            continue
        split, adds = index.split, each.symbol in "+-|" and index.role in (Role.LANE, Role.THREAD)
        starts = other.split if other.role is Role.WARP_START and other.scale == 32 else None
        scales = each.symbol == "*" and index.role is Role.WARP and other.is_hardware_width
        # Half of the hardware's width is a team's size on every GPU, not a leftover 32.
        if scales and split.width != other.number and not split.by_hardware:
            message = (
                f"{quote(split.site)} counts groups of {split.width}, but "
                f"{quote(each.site)} scales it by the hardware's 64."
            )
        elif (
            adds
            and split.by_hardware
            and split.width == WIDE_WAVE
            and (starts or _by_32(index, other))
        ):
            message = (
                f"{quote(each.site)} steps by 32 items, and a wave has 64 lanes there, "
                "so lanes 32–63 land on the next step's items."
            )
        elif adds and starts and starts.by_hardware and starts.width == WIDE_WAVE:
            message = (
                f"{quote(each.site)} gives each wave 32 items, and a wave has 64 lanes there, "
                "so both halves of a wave take the same items."
            )
        else:
            continue
        yield _report(unit, trace, each.site, message, (split.site, f"width {split.width}"))


def _by_32(lane: Value, offset: Value) -> bool:
    """`lane + k * 32`. A block's number is no such `k`, as its block may have only 32 threads."""
    if lane.role is not Role.LANE or offset.follows_hardware:
        return False
    if offset.steps:
        return {after - before for before, after in pairwise(offset.steps)} == {LOGICAL_WARP}
    return offset.role is None and offset.scale == LOGICAL_WARP and offset.taint == {Taint.TIMES_32}


def _primitives(unit: Unit, trace: Trace) -> Iterator[Report]:
    for each in trace.all(Instantiation):
        name, site = each.name, each.site
        if name not in WARP_PRIMITIVES or len(each.arguments) != 1 or not trace.logical_warps:
            continue
        message = (
            f"Without a width, hipCUB's `{name}` spans all 64 lanes, but "
            f"{quote(trace.logical_warps[0].site)} forms groups of 32."
        )
        hint = f"Give it the width: `{name}<T, 32>`."
        yield replace(_report(unit, trace, site, message), hint=hint)


def _names(unit: Unit, trace: Trace) -> Iterator[Report]:
    lanes = [s for s in trace.splits if s.role is Role.LANE and names_lane(s.name)]
    warps = [s for s in trace.splits if s.role is Role.WARP and names_warp(s.name)]
    if not lanes or not warps or len(_widths(trace, Role.LANE) | _widths(trace, Role.WARP)) != 2:
        return
    apart = _widths(trace, Role.LANE).isdisjoint(_widths(trace, Role.WARP))
    lane, warp = lanes[0], warps[0]
    if apart and (lane.by_hardware or warp.by_hardware):
        message = (
            f"`{lane.name}` counts in groups of {lane.width} there and "
            f"`{warp.name}` in groups of {warp.width}, so the pair no longer names "
            "one thread."
        )
        narrow, wide = sorted((lane, warp), key=lambda split: split.width)
        yield _report(unit, trace, narrow.site, message, (wide.site, "groups of 64"))


def _widths(trace: Trace, role: Role) -> set[int]:
    return {split.width for split in trace.splits if split.role is role}


_CHECKS = (_ladders, _scans, _strides, _products, _primitives, _names)
