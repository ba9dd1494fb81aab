from collections.abc import Iterator
from itertools import product

from waveport.analysis.events import Access, Call, Loop, Omission
from waveport.analysis.omissions import Ordering
from waveport.analysis.threads import GUESSES, Block, Thread, blocks_of
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_NEAREST = 8  # accesses on each side of the barrier

DROPPED = changed(
    """
    __global__ void pair_sums(const float* x, float* out) {
      __shared__ float s[33];
      s[threadIdx.x] = x[threadIdx.x];
    #ifndef USE_ROCM
      __syncwarp();
    #endif
      out[threadIdx.x] = s[threadIdx.x] + s[threadIdx.x + 1];
    }
    """,
    "#ifndef USE_ROCM\n  __syncwarp();\n#endif",
    "  __syncwarp();",
)
QUIET = (
    DROPPED.fires.replace("__shared__", "__shared__ volatile"),
    DROPPED.fires.replace("s[threadIdx.x + 1]", "x[0]"),
    DROPPED.fires.replace("#endif", "#else\n  __builtin_amdgcn_wave_barrier();\n#endif"),
)


@rule("empty-warp-barrier", Severity.HIGH, Effect.WRONG_RESULT, DROPPED, quiet=QUIET)
def empty_warp_barrier(unit: Unit) -> Iterator[Report]:
    """A `__syncwarp` is empty or left out on AMD, between a write and another lane's read.

    The lanes of a wave run in step, but the barrier also binds the compiler, which sees one thread.
    Where that thread reads a slot that it did not write, the read may move above the write. HIP's
    own `__syncwarp` is two fences and a wave barrier.
    """
    for trace in unit.device_traces:
        for gap in trace.all(Omission):
            unit.deadline.check()
            if gap.ordering is Ordering.WARP_BARRIER and (pair := _exchange_across(trace, gap)):
                write, read = pair
                yield Report(
                    gap.site,
                    f"Can be wrong on {unit.target.card}: nothing orders this exchange there",
                    f"AMD's build has no barrier here, so the compiler may move {quote(read.site)} "
                    "above the write by which another lane fills that slot.",
                    "Keep `__syncwarp()` on HIP. Before ROCm 7.0, put "
                    "`__builtin_amdgcn_wave_barrier()` between a release and an acquire fence.",
                    key=gap.span.code if gap.definition else None,
                    causes=[
                        (gap.definition, "empty on AMD"),
                        (write.site, "written here"),
                        (read.site, "read by another lane"),
                    ],
                )


def _exchange_across(trace: Trace, gap: Omission) -> tuple[Access, Access] | None:
    orderings = [call.time for call in trace.all(Call) if call.orders_memory]
    start = max((time for time in orderings if time < gap.time), default=0)
    end = min((time for time in orderings if time > gap.time), default=len(trace.events))
    before, after = trace.between(Access, start, gap.time), trace.between(Access, gap.time, end)
    for loop in trace.all(Loop):
        if start <= loop.time <= gap.time <= loop.end <= end:  # its next pass follows
            after += trace.between(Access, loop.time, gap.time)
    writes = [each for each in before if each.kind == "write" and _is_plain(each)][-_NEAREST:]
    reads = [each for each in after if each.kind == "read" and _is_plain(each)][:_NEAREST]
    pairs = [(w, r) for w, r in product(writes, reads) if w.memory == r.memory]
    block = (*blocks_of(trace), Block())[0]
    for guess in GUESSES[:2] if pairs else ():
        warp = block.wave(0, LOGICAL_WARP, guess)
        slots = {each: _slots(each, warp) for each in writes + reads}
        for write, read in pairs:
            written = slots[write]
            foreign = {slot for lane, slot in slots[read].items() if written.get(lane) != slot}
            if not foreign.isdisjoint(written.values()):
                return write, read
    return None


def _is_plain(access: Access) -> bool:
    return access.memory.space != "global" and not access.address.type.is_volatile


def _slots(access: Access, warp: list[Thread]) -> dict[int, int]:
    """Of each lane that makes the access."""
    slots = {t.index: t.number(access.address.term) for t in warp if t.passes(access.guards)}
    return {lane: slot for lane, slot in slots.items() if slot is not None}
