from collections.abc import Iterator

from waveport.analysis.events import Launch, Operation
from waveport.analysis.terms import THREAD_X, Symbol, affine, symbols_in
from waveport.analysis.unit import Unit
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
    lanes idle, the grid grows with the data, the kernel does not work in warps, and no test before
    the launch shows that the work fits the block.
    """
    wave = unit.target.wavefront
    for launch in unit.launches:
        threads, kernels = launch.threads, unit.kernels_of(launch)
        if threads is None or threads < 32 or not threads % wave or not kernels:
            continue
        grid = launch.grid.value
        grows = any(part.number is None for part in grid.parts)
        idle = -threads % wave
        wastes = grows and 8 * idle >= threads + idle and not _work_fits(launch, threads)
        if wastes and all(_fits_any_block(unit, k) for k in kernels):
            yield Report(
                launch.block.site,
                f"Idle lanes on {unit.target.card}: {threads} threads do not fill whole waves",
                f"A wave has {wave} lanes there, so {idle} of the {threads + idle} that each block "
                f"of `{launch.kernel}` occupies do nothing.",
                f"Use a multiple of {wave} threads, such as 256.",
                key=launch.kernel,
                causes=[(launch.block.value.origin, "the size is set here")],
            )


def _work_fits(launch: Launch, threads: int) -> bool:
    """Whether a test such as `n < 8` holds a size that the kernel is given within the block."""
    given = {each for value, *_ in launch.arguments for each in symbols_in(value.term)}
    return any(
        test.symbol in ("<", "<=", "==") and not given.isdisjoint(symbols_in(test.left.term))
        for test in launch.guards
        if test.left.bits
        and test.right.number
        and test.right.number <= threads * _BYTES_OF_A_THREAD
    )


def _fits_any_block(unit: Unit, kernel: Function) -> bool:
    is_flat = "blockDim" in kernel.words or any(
        map(_is_flat_index, unit.trace_of(kernel).all(Operation))
    )
    # A project with an AMD build has had the chance to retune a kernel that depends on its block.
    if unit.knows_amd and (not is_flat or "__shared__" in kernel.words):
        return False
    about_warps = unit.symbols.topics(kernel.words) & Topic.WAVE
    return not about_warps and not any(map(names_wave_width, kernel.words))


def _is_flat_index(each: Operation) -> bool:
    """`blockIdx.x * N + threadIdx.x`"""
    return affine(each.result.term or 0).keys() == {THREAD_X, Symbol("blockIdx.x")}
