from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.edits import is_hidden, is_same_for_both_vendors
from waveport.analysis.events import Call, Operation
from waveport.analysis.lanes import only_low_lanes, reach
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import (
    LOGICAL_WARP,
    WIDE_WAVE,
    Exchange,
    Role,
    Split,
    Taint,
    Vote,
)
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Place, Report, changed, quote, rule

BROADCAST = changed(
    """
    __global__ void subtract_first(float* x) {
      const int row = threadIdx.x / 32, lane = threadIdx.x % 32;
      const float v = x[row * 32 + lane];
      x[row * 32 + lane] = v - __shfl_sync(__activemask(), v, 0);
    }
    """,
    "v, 0)",
    "v, 0, 32)",
)
QUIET = (
    """
    __global__ void subtract_first(float* x) {
      const int lane = threadIdx.x % warpSize;
      x[threadIdx.x] -= __shfl(x[threadIdx.x], 0) * lane;
    }
    """,
    """
    __global__ void neighbour(float* x) {
      if (threadIdx.x % 32 < 16) x[threadIdx.x] = __shfl(x[threadIdx.x], threadIdx.x ^ 1);
    }
    """,
)


@rule(
    "shuffle-no-width",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    BROADCAST,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def shuffle_no_width(unit: Unit) -> Iterator[Report]:
    """An indexed shuffle has no width, in code that works in groups of 32.

    The width defaults to the wave's, so on 64 lanes the second group reads from the first. The
    `xor`, `up` and `down` shuffles are relative and keep each group to itself in a usual ladder.
    """
    for trace in unit.device_traces:
        for call in trace.all(Call):
            if call.name in ("__shfl", "__shfl_sync") and (
                groups := _crossed_groups(unit, trace, call)
            ):
                plain = call.site.is_plain and len(call.operands) == 2
                plain &= not unit.symbols.supplies(ir.name_of(call.callee))
                width = _name_of_32(unit, trace, call)
                given = call.operands[2:]
                replacing = f", in place of {quote(given[0].site)}" if given else ""
                yield Report(
                    call.site,
                    f"Wrong result on {unit.target.card}: lanes 32–63 read from the wrong group",
                    f"The code works in groups of 32 ({quote(groups)}), but `{call.name}` spans 64 "
                    "lanes there, so the second group of each wave gets the first group's value.",
                    f"Pass `{width}` as the shuffle's width{replacing}.",
                    label="spans the whole wave",
                    causes=[(groups, "groups of 32")],
                    fix=[call.operands[1].site.span.followed_by(f", {width}")] if plain else (),
                )


def _name_of_32(unit: Unit, trace: Trace, call: Call) -> str:
    """The author's own constant, if it forms the groups and surely means 32 at the call."""
    for each in trace.all(Operation):
        divisor = each.right.expression
        if each.result.split in trace.logical_warps and isinstance(divisor, ir.Name):
            value = unit.value_at(divisor.spelling, call)
            is_fixed = value.origin and is_same_for_both_vendors(call, value.origin)
            is_own = value.origin and value.origin.code == divisor.name and not value.taint
            is_above = each.site.is_plain and each.site.span.start < call.site.span.start
            if value.number == LOGICAL_WARP and is_fixed and is_own and is_above:
                return "32" if is_hidden(divisor.name, call) else divisor.spelling
    return "32"


def _crossed_groups(unit: Unit, trace: Trace, call: Call) -> Place | None:
    """The evidence for groups of 32, if this shuffle reads across them."""
    if len(call.operands) < 2 or only_low_lanes(call.guards):
        return None
    data, source, *width = (operand.value for operand in call.operands)
    if width and not width[0].is_hardware_width:
        return None
    if source.follows_hardware or source.marked(Vote) or (source.number or 0) >= LOGICAL_WARP:
        return None
    own_lanes = source.splits(Role.LANE, LOGICAL_WARP) and not source.splits(
        Role.WARP, LOGICAL_WARP
    )
    if (Taint.PER_THREAD in source.taint or source.marked(Split)) and not own_lanes:
        return None  # the source lane is worked out from the thread's place in the wave
    if reach(data) == WIDE_WAVE or max(source.options, default=0) >= LOGICAL_WARP:
        return None
    if groups := trace.logical_warps:
        return (data.splits(Role.LANE, LOGICAL_WARP) or groups)[0].site
    narrow_ladder = reach(data) == LOGICAL_WARP and not trace.splits and not trace.fits_half_a_wave
    if narrow_ladder and unit.stands_alone(trace):
        step = data.marked(Exchange)[0]
        return step.start or step.site
    return None
