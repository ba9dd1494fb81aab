from collections.abc import Iterator

from waveport.analysis.events import Access, Guards, Test
from waveport.analysis.unit import Unit
from waveport.analysis.values import Role, Taint
from waveport.analysis.waits import Spin, spins
from waveport.findings import Effect, Severity
from waveport.rules.rule import Example, Report, quote, rule

FLAG = Example(
    """
    __global__ void add_offset(int* x, const int* offset) {
      __shared__ volatile int ready, value;
      if (threadIdx.x == 0) {
        value = *offset;
        ready = 1;
      } else {
        while (ready != 1) {}
      }
      x[threadIdx.x] += value;
    }
    """,
    """
    __global__ void add_offset(int* x, const int* offset) {
      __shared__ int value;
      if (threadIdx.x == 0) value = *offset;
      __syncthreads();
      x[threadIdx.x] += value;
    }
    """,
)
QUIET = (
    """
    __global__ void hand_over(int* x) {
      __shared__ volatile int ready;
      if (threadIdx.x < 64) ready = 1;
      else while (ready != 1) {}
    }
    """,
)


@rule("intra-wave-wait", Severity.HIGH, Effect.HANG, FLAG, quiet=QUIET, emulation_shows=True)
def intra_wave_wait(unit: Unit) -> Iterator[Report]:
    """Lanes wait for a flag that other lanes of their own wave must set.

    A wave runs the two sides of a branch in turn, in an order that the compiler picks. If the
    waiting side goes first, the writing side never runs. Threads 0 to 63, two warps on NVIDIA,
    share one wave on Instinct GPUs.
    """
    for trace in unit.device_traces:
        for spin in spins(trace):
            for store in trace.stores:
                test = _split_between(spin, store, unit.target.wavefront)
                if test and not trace.has_barrier_between(spin.loop.time, store.time):
                    yield Report(
                        spin.loop.site,
                        f"Can hang on {unit.target.card}: this waits for its own wave",
                        f"{quote(test.site)} splits a wave, and `{store.name}` is set on the other "
                        "side, which cannot run while this side spins.",
                        "Replace the flag by `__syncthreads()`.",
                        causes=[(test.site, "splits the wave"), (store.site, "sets the flag")],
                    )


def _split_between(spin: Spin, store: Access, wavefront: int) -> Test | None:
    if store.name not in spin.flags:
        return None
    taint = store.address.taint
    if Taint.FROM_SHARED not in taint and _tests_block(spin.guards + store.guards):
        return None  # another block may be the writer
    waiting = [test for test in spin.guards if _splits(test, wavefront)]
    writing = [test for test in store.guards if _splits(test, wavefront)]
    is_other_arm = any(one.at is other.at for one in waiting for other in writing)
    if store.time < spin.loop.time and not is_other_arm:
        return None  # the wave has done it by then

    def sides(tests: list[Test]) -> set[tuple[str, str, int | None]]:
        return {(test.name, test.symbol, test.right.number) for test in tests}

    return writing[0] if waiting and writing and not sides(waiting) & sides(writing) else None


def _splits(test: Test, wavefront: int) -> bool:
    left, number = test.left, test.right.number
    if number is None or test.symbol.startswith("?"):
        return False
    if left.role is Role.WARP and left.split:
        threads = left.split.width
    elif left.role in (Role.THREAD, Role.LANE):
        threads = 1
    else:
        return False
    if test.symbol in ("==", "!="):
        return threads < wavefront
    return bool((number + (test.symbol in ("<=", ">"))) * threads % wavefront)


def _tests_block(guards: Guards) -> bool:
    return any(Taint.PER_BLOCK in test.left.taint and test.left.role is None for test in guards)
