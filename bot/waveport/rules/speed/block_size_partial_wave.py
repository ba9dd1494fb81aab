from collections.abc import Iterator

from waveport.analysis.events import Assertion, Launch, Operation
from waveport.analysis.terms import THREAD_X, Formula, Symbol, affine, symbols_in
from waveport.analysis.threads import Block, Thread
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP
from waveport.cpp.outline import Function
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule
from waveport.vendors.vocabulary import Topic, names_wave_width

_BYTES_OF_A_THREAD = 16  # a size may count bytes

SMALL = changed(
    """
    __global__ void relu(float* x, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] = fmaxf(x[i], 0.f);
    }
    void run(float* x, int n) { relu<<<(n + 31) / 32, 32>>>(x, n); }
    """,
    "(n + 31) / 32, 32",
    "(n + 255) / 256, 256",
)
QUIET = (
    """
    __global__ void clear(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
    void run(int* x, int n) { clear<<<1, 32>>>(x); clear<<<n, dim3(32, 8)>>>(x); }
    """,
)


@rule("block-size-partial-wave", Severity.MEDIUM, Effect.SLOW, SMALL, quiet=QUIET)
def block_size_partial_wave(unit: Unit) -> Iterator[Report]:
    """A block is no multiple of the wave, so lanes stand idle in every block.

    A block of 32 threads uses half of a 64-lane wave. The rule speaks only where an eighth of the
    lanes idle, the grid grows with the data, the kernel does not work in warps, and neither the
    kernel nor a test before the launch shows that the work fits the block.
    """
    wave = unit.target.wavefront
    launches = (
        (t, each) for t in unit.host_traces for each in t.all(Launch) if unit.owns(each.site)
    )
    for host, launch in launches:
        threads, kernels = launch.threads, unit.kernels_of(launch)
        if threads is None or threads < 32 or not threads % wave or not kernels:
            continue
        if unit.knows_amd and threads % LOGICAL_WARP:
            continue  # it fills no vendor's warps, so its shape follows the data
        grid = launch.grid.value
        grows = any(part.number is None for part in grid.parts)
        idle = -threads % wave
        wastes = grows and 8 * idle >= threads + idle and not _work_fits(host, launch, threads)
        if wastes and all(_gains_by_a_larger_block(unit, k, launch) for k in kernels):
            yield Report(
                launch.block.site,
                f"Idle lanes on {unit.target.card}: {threads} threads do not fill whole waves",
                f"A wave has {wave} lanes there, so {idle} of the {threads + idle} that each block "
                f"of `{launch.kernel}` occupies do nothing.",
                f"Use a multiple of {wave} threads, such as 256.",
                key=launch.kernel,
                common=f"{threads} threads",
                causes=[(launch.block.value.origin, "the size is set here")],
            )


def _work_fits(host: Trace, launch: Launch, threads: int) -> bool:
    """Whether a test such as `n < 8` holds a size that the kernel is given within the block."""
    given = {each for value, *_ in launch.arguments for each in symbols_in(value.term)}
    asserted = (each.test for each in host.between(Assertion, 0, launch.time))
    tests = tuple(
        test
        for test in (*launch.guards, *asserted)
        if not given.isdisjoint(symbols_in(test.left.term)) and test.right.number
    )
    large = threads * _BYTES_OF_A_THREAD + 1
    return all(Thread(Block(), 0, size).passes(tests) is False for size in (large, large**2))


def _gains_by_a_larger_block(unit: Unit, kernel: Function, launch: Launch) -> bool:
    if unit.symbols.topics(kernel.words) & Topic.WAVE or any(map(names_wave_width, kernel.words)):
        return False
    trace = unit.trace_of(kernel)
    is_flat = "blockDim" in kernel.words or any(map(_is_flat_index, trace.all(Operation)))
    # A project with an AMD build has had the chance to retune a kernel that depends on its block.
    if unit.knows_amd and (not is_flat or "__shared__" in kernel.words):
        return False
    further = Thread(Block(), launch.threads or 0)
    if trace.stores and all(further.passes(store.guards) is False for store in trace.stores):
        return False
    # With no bound to test and no grid to divide, each block is one row of the data.
    is_divided = any(isinstance(part.term, Formula) for part in launch.grid.value.parts)
    return is_divided or "blockDim" in kernel.words or any(s.guards for s in trace.stores)


def _is_flat_index(each: Operation) -> bool:
    """`blockIdx.x * N + threadIdx.x`"""
    return affine(each.result.term or 0).keys() == {THREAD_X, Symbol("blockIdx.x")}
