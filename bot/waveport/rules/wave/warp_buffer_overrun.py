from collections.abc import Iterator

from waveport.analysis.events import Guards
from waveport.analysis.slots import shortages
from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE, Role, Value
from waveport.cpp.syntax import Site
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_FOR_EACH_LANE = "If each lane needs a slot of its own, give the array 64."
_FOR_EACH_WARP = (
    "If it has a slot for each warp, let only `lane < blockDim.x / warpSize` read it, and give the "
    "other lanes the reduction's identity."
)

PARTIALS = changed(
    """
    __global__ void gather(const int* x, int* out) {
      __shared__ int part[32];
      const int lane = threadIdx.x % warpSize;
      if (lane == 0) part[threadIdx.x / warpSize] = x[threadIdx.x];
      __syncthreads();
      out[threadIdx.x] = part[lane];
    }
    """,
    "= part[lane]",
    "= lane < blockDim.x / warpSize ? part[lane] : 0",
)
QUIET = (
    """
    __global__ void gather(const int* x, int* out) {
      __shared__ int part[32];
      if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = x[threadIdx.x];
      __syncthreads();
      out[threadIdx.x] = part[threadIdx.x % 32];
    }
    """,
)


@rule(
    "warp-buffer-overrun",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    PARTIALS,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def warp_buffer_overrun(unit: Unit) -> Iterator[Report]:
    """A shared array with fewer than 64 slots is indexed by the hardware lane.

    With 1,024 threads there are 32 warps of 32, so one slot for each warp is also one for each
    lane. With 16 waves of 64, lanes read slots that nobody wrote, and past the end. An
    array with a slot for each wave is likewise too small for groups of 32.
    """
    for trace in unit.device_traces:
        for access in trace.array_accesses if not trace.fits_half_a_wave else ():
            for index, slots in zip(access.indexes, access.memory.type.extents, strict=False):
                lane = _reaching_63(index, access.guards)
                if lane is None or slots is None or slots >= WIDE_WAVE:
                    continue
                if unit.owns(access.site) or (access.memory.site and unit.owns(access.memory.site)):
                    yield Report(
                        access.site,
                        f"Out of bounds on {unit.target.card}: 64 lanes index {slots} slots",
                        f"With {quote(lane)} the index reaches 63 there, and "
                        f"`{access.memory.name}` has {slots} slots.",
                        _FOR_EACH_LANE if access.writes else _FOR_EACH_WARP,
                        causes=[(access.memory.site, f"{slots} slots"), (lane, "0 to 63")],
                    )
        for store, warp, _, count in shortages(trace):
            if count.by_hardware:
                yield Report(
                    store.site,
                    f"Out of bounds on {unit.target.card}: too few slots for warps of 32",
                    f"{quote(count.site)} gives `{store.memory.name}` a slot for each wave of 64 "
                    f"there, but {quote(warp.site)} numbers twice as many groups.",
                    "Size the array with the same width that numbers its slots.",
                    causes=[(count.site, "counts waves of 64"), (warp.site, "groups of 32")],
                )


def _reaching_63(index: Value, guards: Guards) -> Site | None:
    """What makes the index run over a whole wave, if nothing holds it lower."""
    first_wave = [
        test
        for test in guards
        if (test.symbol == "<" and test.left.role is Role.THREAD and test.right.is_hardware_width)
        or (test.symbol == "==" and test.left.is_a(Role.WARP, WIDE_WAVE) and test.right.number == 0)
    ]
    if _limits(tuple(test for test in guards if test not in first_wave)):
        return None
    if index.split and index.split.by_hardware and index.is_a(Role.LANE, WIDE_WAVE):
        return index.split.site
    is_thread = index.role is Role.THREAD and index.scale == 0
    return first_wave[0].site if is_thread and first_wave else None


def _limits(guards: Guards) -> bool:
    """Whether some test holds the lane or the thread down."""
    return any(
        (test.symbol in ("<", "<=", "==") and test.left.role in (Role.LANE, Role.THREAD))
        or (test.symbol in (">", ">=") and test.right.role in (Role.LANE, Role.THREAD))
        for test in guards
    )
