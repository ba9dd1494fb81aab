from collections.abc import Iterator

from waveport.analysis import masks
from waveport.analysis.lanes import only_low_lanes
from waveport.analysis.masks import Narrowing
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Vote
from waveport.findings import Assumption, CompilerWarning, Edit, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import BALLOTS

_KEPT = ("stored", "returned")

RANK = changed(
    """
    __global__ void rank_hits(const int* hit, int* rank) {
      const int lane = threadIdx.x % warpSize;
      const unsigned votes = __ballot_sync(__activemask(), hit[threadIdx.x]);
      rank[threadIdx.x] = __popc(votes & ((1u << lane) - 1));
    }
    """,
    "unsigned votes",
    "unsigned long long votes",
    "__popc(",
    "__popcll(",
    "1u <<",
    "1ull <<",
)
QUIET = (
    "__device__ int count(bool p) { const auto votes = __ballot(p); return __popcll(votes); }",
    """
    __device__ int count_in_group(bool p) {
      const unsigned own = __ballot(p) >> (threadIdx.x & 32);
      return __popc(own);
    }
    """,
    "__device__ int distance(unsigned a, unsigned b) { return __popc(a ^ b); }",
    """
    __global__ void count(const int* x, int* n) { *n = __popc(__ballot(x[threadIdx.x])); }
    void run(const int* x, int* n) { count<<<1, 32>>>(x, n); }
    """,
)


@rule(
    "lane-mask-truncated",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    RANK,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    compiler_says="call to .__ffs. is ambiguous",
    compiler_warns=CompilerWarning.TRUNCATED_MASK,
    emulation_shows=True,
)
def lane_mask_truncated(unit: Unit) -> Iterator[Report]:
    """A lane mask kept in 32 bits loses lanes 32 to 63.

    Ballots, `__activemask` and `__match_*` return 64 bits on AMD. A 32-bit variable, `__popc` or
    `__clz` silently drops the upper half, even with `-Wall -Wextra`, and `1u << lane` overflows
    from lane 32 on. Code that works in groups of 32 must first shift its own half down.
    """
    for trace in unit.device_traces:
        narrowings = [n for n in masks.narrowings(trace) if _loses_lanes(trace, n)]
        fix = _widen_all(unit, trace, narrowings)
        # What a helper has cut is reported in the helper, once.
        cut_before = any(n.site.calls and unit.owns(n.site) for n in narrowings)
        for narrowing in narrowings:
            is_repeat = narrowing.site.calls or (cut_before and narrowing.how in _KEPT)
            if is_repeat and narrowing.mask.bits == 32 and narrowing.how != "shifted":
                continue
            votes = narrowing.mask.marked(Vote)
            if not unit.owns(narrowing.site) and not any(unit.owns(v.site) for v in votes):
                continue
            yield Report(
                narrowing.site,
                _title(unit, narrowing),
                _message(narrowing),
                _hint(trace, narrowing),
                label="only 32 bits",
                causes=[(vote.site, "gives 64 bits") for vote in _ballots(narrowing)[:1]],
                fix=fix,
                common=_cutting_helper(narrowing, narrowings),
                effect=Effect.BUILD_ERROR if _is_ambiguous_call(narrowing) else None,
            )


def _loses_lanes(trace: Trace, narrowing: Narrowing) -> bool:
    votes = narrowing.mask.marked(Vote)
    if trace.fits_half_a_wave or only_low_lanes(narrowing.guards):
        return False
    if any(vote.low_lanes_only or vote.site in masks.halved_ballots(trace) for vote in votes):
        return False
    return bool(votes) or not trace.handles_halves


def _cutting_helper(narrowing: Narrowing, narrowings: list[Narrowing]) -> str:
    """A helper that returns a ballot in 32 bits is the cause of all that its callers lose."""
    ballots = {vote.site.span for vote in _ballots(narrowing)}
    for cut in (each for each in narrowings if each.how == "returned"):
        if not ballots.isdisjoint(vote.site.span for vote in _ballots(cut)):
            return f"{cut.site.span.file.path} {cut.name}"
    return ""


def _ballots(narrowing: Narrowing) -> list[Vote]:
    return [vote for vote in narrowing.mask.marked(Vote) if vote.name in BALLOTS]


def _is_ambiguous_call(narrowing: Narrowing) -> bool:
    return narrowing.name == "__ffs" and narrowing.mask.bits == 64


def _title(unit: Unit, narrowing: Narrowing) -> str:
    if _is_ambiguous_call(narrowing):
        return f"Does not build for {unit.target.card}: this mask has 64 bits"
    return f"Wrong result on {unit.target.card}: this mask loses lanes 32–63"


def _message(narrowing: Narrowing) -> str:
    votes = _ballots(narrowing)
    if narrowing.how == "shifted" or not votes:
        return f"A lane index reaches 63 there, and {quote(narrowing.site)} has only 32 bits."
    if _is_ambiguous_call(narrowing):
        return f"`{votes[0].name}` returns 64 bits there, and `__ffs` has no form for them."
    verb = {"passed": "takes", "compared": "has"}.get(narrowing.how, "keeps")
    return (
        f"`{votes[0].name}` returns 64 bits there, and `{narrowing.name}` {verb} 32, "
        "so the upper half of the wavefront is left out."
    )


def _hint(trace: Trace, narrowing: Narrowing) -> str:
    votes = _ballots(narrowing)
    if trace.logical_warps and votes:
        return (
            "The code works in groups of 32, so on AMD take the group's own half first: "
            f"`{votes[0].name}(…) >> (__lane_id() & 32)`."
        )
    hint = "Keep the mask in `unsigned long long`, with `__popcll`, `__ffsll` and `1ull << lane`."
    if any(other.name == "__clz" for other in masks.narrowings(trace)):
        hint += " `31 - __clz(m)` becomes `63 - __clzll(m)`."
    stored = any(store.value and store.value.role is Role.MASK for store in trace.stores)
    return hint + (" Memory that holds such masks needs 64 bits for each." if stored else "")


def _widen_all(unit: Unit, trace: Trace, narrowings: list[Narrowing]) -> list[Edit]:
    """Safe only in code that is written for whole waves, and whose every mask we could follow."""
    edits = [narrowing.widening for narrowing in narrowings if narrowing.widening]
    has_groups = trace.splits_of(LOGICAL_WARP) or trace.spells_32
    whole_waves = trace.splits_of(WIDE_WAVE) and not has_groups
    if not whole_waves or not edits or len(edits) != len(narrowings):
        return []
    if any(unit.symbols.supplies(name) for name in ("__popc", "__popcll", "__ffs", "__ffsll")):
        return []
    widened = {narrowing.local for narrowing in narrowings if narrowing.local}
    return edits if masks.keeps_meaning_when_widened(trace, widened) else []
