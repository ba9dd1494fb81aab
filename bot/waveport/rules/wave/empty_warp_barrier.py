from collections.abc import Iterator

from waveport.analysis.events import Access, Call, Omission
from waveport.analysis.terms import Counter, Symbol, affine, formula
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import Taint
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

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
    DROPPED.fires.replace("s[threadIdx.x + 1]", "s[0]"),
    DROPPED.fires.replace("#endif", "#else\n  __builtin_amdgcn_wave_barrier();\n#endif"),
)


@rule("empty-warp-barrier", Severity.HIGH, Effect.WRONG_RESULT, DROPPED, quiet=QUIET)
def empty_warp_barrier(unit: Unit) -> Iterator[Report]:
    """A `__syncwarp` is empty or left out on AMD, between a write and another lane's read.

    The lanes of a wave run in step, but the barrier also binds the compiler. Where it can prove
    that a thread reads another slot than it wrote, it may move the read above the write. HIP's own
    `__syncwarp` is two fences and a wave barrier.
    """
    for trace in unit.device_traces:
        for gap in trace.all(Omission):
            if gap.name == "__syncwarp" and (pair := _exchange_across(trace, gap)):
                write, read = pair
                yield Report(
                    gap.span,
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
    writes = [each for each in trace.between(Access, start, gap.time) if each.kind == "write"]
    reads = [each for each in trace.between(Access, gap.time, end) if each.kind == "read"]
    pairs = ((write, read) for write in writes for read in reads)
    return next((pair for pair in pairs if _reads_a_neighbour(*pair)), None)


def _reads_a_neighbour(write: Access, read: Access) -> bool:
    """Whether the compiler can tell the two slots apart, and another lane writes the second."""
    if write.memory != read.memory or write.memory.space == "global":
        return False
    if write.address.type.is_volatile or Taint.PER_THREAD not in write.address.taint:
        return False
    written = affine(formula("+", write.address.term, 0))
    apart = affine(formula("-", read.address.term, write.address.term))
    steps = (part.identity for part in apart if isinstance(part, Symbol))
    unrolled = sum(isinstance(each, Counter) and each.is_counted for each in steps)
    pitch = max(factor for part, factor in (written | {0: 1}).items() if part != 1)
    is_own_row = set(apart) == {1} and 0 <= written.get(1, 0) + apart[1] < pitch and pitch > 1
    return bool(apart) and len(apart.keys() - {1}) == unrolled and not is_own_row
