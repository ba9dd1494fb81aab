from collections.abc import Iterator

from waveport.analysis.events import Access
from waveport.analysis.masks import narrowings
from waveport.analysis.reductions import leaders
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, UNKNOWN, Role, Taint, Value, Vote
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Example, Report, quote, rule
from waveport.vendors.vocabulary import REDUCTIONS

_VOTE = "Test the group's own half of a ballot: `unsigned(__ballot(p) >> (__lane_id() & 32))`."
_REDUCE = "Reduce with a ladder of shuffles whose width is 32."

PER_ROW = Example(
    """
    __global__ void flag_rows(const float* x, bool* bad) {
      const bool broken = __any_sync(__activemask(), isnan(x[threadIdx.x]));
      if (threadIdx.x % 32 == 0) bad[threadIdx.x / 32] = broken;
    }
    """,
    """
    #include <cooperative_groups.h>

    __global__ void flag_rows(const float* x, bool* bad) {
      namespace cg = cooperative_groups;
      const auto row = cg::tiled_partition<32>(cg::this_thread_block());
      const bool broken = row.any(isnan(x[threadIdx.x]));
      if (threadIdx.x % 32 == 0) bad[threadIdx.x / 32] = broken;
    }
    """,
)
QUIET = (
    """
    __global__ void flag_any(const float* x, bool* bad) {
      if (__any(isnan(x[threadIdx.x])) && threadIdx.x % 32 == 0) *bad = true;
    }
    """,
    """
    __global__ void scale_active(float* x, const bool* active) {
      const int row = threadIdx.x / 32, lane = threadIdx.x % 32;
      if (!__any(active[threadIdx.x])) return;
      if (active[threadIdx.x]) x[row * 32 + lane] *= 2;
    }
    """,
)


@rule(
    "vote-spans-warps",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    PER_ROW,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def vote_spans_warps(unit: Unit) -> Iterator[Report]:
    """A vote over the whole wave gives a result for one group of 32.

    Votes, ballots and `__reduce_*_sync` take no width. Where two groups of 32 share a wave, each
    gets an answer for both. That is harmless when the vote only skips idle work or sets one flag.
    """
    for trace in unit.device_traces:
        if not trace.logical_warps:
            continue
        truncated = {vote for cut in narrowings(trace) for vote in cut.mask.marked(Vote)}
        for store in trace.stores:
            for vote in _deciding_votes(store):
                if vote not in truncated and not vote.low_lanes_only:
                    group = trace.logical_warps[0].site
                    yield Report(
                        vote.site,
                        f"Wrong result on {unit.target.card}: this vote covers two groups of 32",
                        f"`{vote.name}` spans all 64 lanes there, but its result is kept for one "
                        f"group of 32 ({quote(group)}), which gets its neighbour's answer too.",
                        _REDUCE if vote.name in REDUCTIONS else _VOTE,
                        causes=[(group, "groups of 32"), (store.site, "stored here")],
                    )


def _is_own_data(tested: Value) -> bool:
    return tested.role is None and Taint.PER_THREAD in tested.taint and not tested.marked(Vote)


def _deciding_votes(store: Access) -> list[Vote]:
    address, value = store.address, store.value or UNKNOWN
    per_group = bool(address.splits(Role.WARP, LOGICAL_WARP))
    votes = [v for v in value.marked(Vote) + address.marked(Vote) if v.name != "__activemask"]
    if per_group:
        is_flag = value.number is not None and Taint.PER_THREAD not in address.taint
        tested = [vote for test in store.guards for vote in test.left.marked(Vote)]
        only_skips_work = any(_is_own_data(test.left) for test in store.guards[-1:])
        return votes + (tested if is_flag and not only_skips_work else [])
    # Each group's leader adds the whole wave's count or sum, so all of it counts twice.
    adds = leaders(store.guards) and "Add" in store.atomic
    return [v for v in votes if adds and (v.name in REDUCTIONS or "ballot" in v.name)]
