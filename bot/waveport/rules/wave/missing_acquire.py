from collections.abc import Iterator

from waveport.analysis.events import Access, Call, Omission
from waveport.analysis.omissions import Ordering
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import Memory
from waveport.analysis.waits import spins
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_TICKETS = ("atomicAdd", "atomicInc", "atomicSub", "atomicDec")

LAST_BLOCK = changed(
    """
    __global__ void total(float* parts, unsigned* ticket, float* sum) {
      parts[blockIdx.x] *= 2;
      __threadfence();
      if (atomicAdd(ticket, 1) != gridDim.x - 1) return;
    #ifndef USE_ROCM
      __threadfence();
    #endif
      for (int b = 0; b < gridDim.x; ++b) *sum += parts[b];
    }
    """,
    "#ifndef USE_ROCM\n  __threadfence();\n#endif",
    "  __threadfence();",
)
QUIET = (
    LAST_BLOCK.fires.replace("float* parts", "volatile float* parts"),
    LAST_BLOCK.fires.replace(
        "#endif", '#else\n  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");\n#endif'
    ),
)


@rule("missing-acquire", Severity.HIGH, Effect.WRONG_RESULT, LAST_BLOCK, quiet=QUIET)
def missing_acquire(unit: Unit) -> Iterator[Report]:
    """Only NVIDIA's build has the fence between a ticket or a flag and the data behind it.

    A block that learns from an atomic that the others have finished needs an acquire before it
    reads their results. Without one, AMD's compiler invalidates no cache, and a plain load may
    return a stale value. After a spin on a flag that another kernel or GPU sets this is a note,
    as such memory is often uncached.
    """
    for trace in unit.device_traces:
        gaps = [gap for gap in trace.all(Omission) if gap.ordering is not Ordering.WARP_BARRIER]
        flags = {name for spin in spins(trace) for name in spin.flags} if gaps else set()
        for gap in gaps:
            unit.deadline.check()
            signal = _signal_at(trace, gap, flags)
            if signal is None:
                continue
            is_ticket = signal.name not in flags
            published = _written(trace, signal.time if is_ticket else len(trace.events))
            reads = _plain_reads_after(trace, gap, signal)
            own = [each for each in reads if each.memory in published]
            is_own_signal = own and (is_ticket or signal.memory in published)
            for read in (own if is_own_signal or is_ticket else reads)[:1]:
                yield Report(
                    gap.site,
                    f"Can be wrong on {unit.target.card}: this read has no acquire",
                    f"AMD's build has no acquire after {quote(signal.site)}, so {quote(read.site)} "
                    "may come from a stale cache.",
                    "Keep the fence on HIP, or use "
                    '`__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent")`.',
                    causes=[
                        (gap.definition, "no acquire on AMD"),
                        (signal.site, "says that the data is ready"),
                        (read.site, "a plain load"),
                    ],
                    excuse="" if is_own_signal else "The memory may be uncached.",
                )


def _signal_at(trace: Trace, gap: Omission, flags: set[str]) -> Access | None:
    """The ticket or flag that is next to the gap. After a write, a fence is a release instead."""
    if gap.ordering is Ordering.ACQUIRING_ATOMIC:
        nearby = trace.between(Access, gap.time, len(trace.events))
    else:
        nearby = trace.between(Access, 0, gap.time)[::-1]
    for access in (each for each in nearby if each.memory.space != "shared"):
        is_by_one = access.atomic == "atomicInc" or bool(access.value and access.value.number)
        if access.name in flags or (access.atomic in _TICKETS and is_by_one):
            return access
        if access.writes:
            break
    return None


def _written(trace: Trace, end: int) -> set[Memory]:
    """Up to that time, here or by a function that was not read."""
    calls = [each for each in trace.between(Call, 0, end) if "atomic" not in each.name]
    handed = (each.value for call in calls for each in call.arguments)
    stored = {each.memory for each in trace.stores if each.time < end}
    return stored | {value.memory for value in handed if value.memory and value.type.pointers}


def _plain_reads_after(trace: Trace, gap: Omission, signal: Access) -> list[Access]:
    acquires = (each.time for each in trace.all(Call) if each.acquires)
    end = next((time for time in acquires if time >= signal.time - 1), len(trace.events))
    return [
        each
        for each in trace.between(Access, max(gap.time, signal.time), end)
        if each.kind == "read" and each.memory.space != "shared" and each.memory != signal.memory
        if not each.address.type.is_volatile
    ]
