from collections.abc import Iterator

from waveport.analysis.events import Access, Call, Omission
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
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
    return a stale value. After a spin on a flag this is a note.
    """
    for trace in unit.device_traces:
        for gap in trace.all(Omission):
            signal = _signal_before(trace, gap) if gap.name != "__syncwarp" else None
            if signal and (read := _plain_read_after(trace, gap, signal)):
                yield Report(
                    gap.span,
                    f"Can be wrong on {unit.target.card}: this read has no acquire",
                    f"AMD's build has no fence after {quote(signal.site)}, so {quote(read.site)} "
                    "may come from a stale cache.",
                    "Keep the fence on HIP, or use "
                    '`__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent")`.',
                    causes=[
                        (gap.definition, "empty on AMD"),
                        (signal.site, "says that the data is ready"),
                        (read.site, "a plain load"),
                    ],
                    excuse="" if signal.atomic in _TICKETS else "The memory may be uncached.",
                )


def _signal_before(trace: Trace, gap: Omission) -> Access | None:
    """The ticket or flag that is the last thing done to global memory. After a write, a fence is
    a release instead."""
    flags = {name for spin in spins(trace) for name in spin.flags}
    for access in reversed(trace.between(Access, 0, gap.time)):
        if access.memory.space == "shared":
            continue
        is_ticket = access.atomic in _TICKETS and access.value and access.value.number is not None
        if access.name in flags or ((is_ticket or access.atomic == "atomicInc") and gap.guards):
            return access
        if access.writes:
            break
    return None


def _plain_read_after(trace: Trace, gap: Omission, signal: Access) -> Access | None:
    published = {each.name for each in trace.stores if each.time < signal.time}
    results = {each.name for each in trace.stores} - published
    for event in trace.events[signal.time :]:
        if isinstance(event, Call) and event.acquires:
            break
        if isinstance(event, Access) and event.time > gap.time and event.kind == "read":
            is_cached = event.memory.space != "shared" and not event.address.type.is_volatile
            if is_cached and not event.address.type.is_const and event.name not in results:
                return event
    return None
