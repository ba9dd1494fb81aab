from collections.abc import Iterator

from waveport.analysis.events import Guards
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, Role, Taint
from waveport.analysis.waits import spins
from waveport.findings import Effect, Severity
from waveport.rules.rule import Example, Report, rule

TALLY = Example(
    """
    __global__ void add(int* lock, volatile int* total, const int* x) {
      while (atomicCAS(lock, 0, 1) != 0) {}
      *total = *total + x[threadIdx.x];
      atomicExch(lock, 0);
    }
    """,
    """
    __global__ void add(int* total, const int* x) { atomicAdd(total, x[threadIdx.x]); }
    """,
)
QUIET = (
    """
    __global__ void add(int* lock, volatile int* total) {
      if (threadIdx.x != 0) return;
      while (atomicCAS(lock, 0, 1) != 0) {}
      *total = *total + 1;
      atomicExch(lock, 0);
    }
    """,
    """
    __global__ void insert(int* table, const int* keys) {
      int slot = keys[threadIdx.x] % 97;
      while (atomicCAS(&table[slot], -1, keys[threadIdx.x]) != -1) slot = (slot + 1) % 97;
    }
    """,
)


@rule(
    "divergent-spinlock", Severity.CRITICAL, Effect.HANG, TALLY, quiet=QUIET, emulation_shows=True
)
def divergent_spinlock(unit: Unit) -> Iterator[Report]:
    """Lanes of one wave compete for a spin lock.

    AMD GPUs do not schedule a wave's lanes independently. The lane that wins stays masked off until
    the losers leave the loop, which they never do. Releasing the lock inside the loop is a cure
    only if a vote keeps all lanes in it. Otherwise the optimiser moves that code behind the loop.
    """
    for trace in unit.device_traces:
        alone = bool(trace.launched_as) and all(launch.threads == 1 for launch in trace.launched_as)
        for spin in spins(trace):
            lanes = LOGICAL_WARP if trace.fits_half_a_wave else unit.target.wavefront
            competes = spin.acquires and not alone and not _one_per_wave(spin.guards, lanes)
            if competes and _knows_who(unit, trace):
                yield Report(
                    spin.loop.site,
                    f"Hangs on {unit.target.card}: lanes of one wave compete for this lock",
                    f"The lane whose `{spin.acquires}` wins cannot go on to release the lock while "
                    "other lanes of its wave still spin.",
                    "Let one thread of each block take the lock, or use plain atomics.",
                )


def _knows_who(unit: Unit, trace: Trace) -> bool:
    """A bare `lock()` helper leaves it to its callers which threads take the lock."""
    function = trace.function
    if function is None or not unit.stands_alone(trace):
        return False
    return unit.kind(function) == "kernel" or "threadIdx" in function.words


def _one_per_wave(guards: Guards, wavefront: int) -> bool:
    for test in guards:
        left, right = test.left, test.right
        if test.symbol == "==" and Taint.PER_THREAD not in right.taint:
            two_leaders = left.role is Role.LANE and left.split and left.split.width < wavefront
            if Taint.PER_THREAD in left.taint and not two_leaders and left.role is not None:
                return True
            if "thread_rank" in test.name or ("lane" in test.name and left.role is None):
                return True
        elif test.symbol == "==" and Role.LANE in (left.role, right.role):
            return True  # the lanes take turns, or a ballot elects one
    return False
