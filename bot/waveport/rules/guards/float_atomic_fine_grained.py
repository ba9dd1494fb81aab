from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

_FINE_GRAINED = frozenset(
    {"hipMallocManaged", "cudaMallocManaged", "hipHostMalloc", "cudaMallocHost", "cudaHostAlloc"}
    | {"hipDeviceMallocFinegrained"}
)
_COARSE_GRAINED = frozenset({"hipMemAdviseSetCoarseGrain", "hipHostMallocNonCoherent"})

MANAGED = changed(
    """
    #include <hip/hip_runtime.h>

    __global__ void add(float* total) { unsafeAtomicAdd(total, 1.f); }
    void run(float* total) {
      (void)hipMallocManaged(&total, sizeof(float));
      add<<<1, 64>>>(total);
    }
    """,
    "unsafeAtomicAdd",
    "atomicAdd",
    path="kernel.hip",
    target="gfx90a",
)
QUIET = ("__global__ void add(float* total) { unsafeAtomicAdd(total, 1.f); }",)


@rule("float-atomic-fine-grained", Severity.HIGH, Effect.WRONG_RESULT, MANAGED, quiet=QUIET)
def float_atomic_fine_grained(unit: Unit) -> Iterator[Report]:
    """On gfx908 or gfx90a, `unsafeAtomicAdd` is used in a file that allocates fine-grained memory.

    The hardware's float atomics can give wrong sums there on managed and pinned host memory,
    unless it is made coarse-grained. On gfx942 the safe and the unsafe forms are one instruction.
    """
    if unit.target.name not in ("gfx908", "gfx90a") or not unit.words.isdisjoint(_COARSE_GRAINED):
        return
    for allocator, allocation in list(unit.uses(_FINE_GRAINED))[:1]:
        for _, span in unit.uses({"unsafeAtomicAdd"}):
            yield Report(
                span,
                f"Sums can be wrong on {unit.target.card}: this atomic is unsafe there",
                f"`unsafeAtomicAdd` is unreliable there on memory from `{allocator}`, which this "
                "file allocates.",
                "Use `atomicAdd`, or accumulate in memory from `hipMalloc`.",
                causes=[(allocation, "fine-grained memory")],
            )
