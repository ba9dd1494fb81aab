from collections.abc import Iterator
from math import ceil

from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Example, Report, rule

_SIMDS = 4
_MOST_WAVES = 8
_REGISTERS = 512

TIGHT = Example(
    "__global__ void __launch_bounds__(128, 8) scale(float* x) { x[threadIdx.x] *= 2; }",
    """
    #ifdef __HIPCC__
    #define MIN_BLOCKS(threads, blocks) ((threads) * (blocks) / 256)
    #else
    #define MIN_BLOCKS(threads, blocks) (blocks)
    #endif
    __global__ void __launch_bounds__(128, MIN_BLOCKS(128, 8))
    scale(float* x) { x[threadIdx.x] *= 2; }
    """,
)
QUIET = ("__global__ void __launch_bounds__(256, 4) scale(float* x) { x[threadIdx.x] *= 2; }",)


@rule(
    "launch-bounds-min-blocks",
    Severity.MEDIUM,
    Effect.SLOW,
    TIGHT,
    quiet=QUIET,
    assumes=Assumption.BLOCKS_PER_SM,
)
def launch_bounds_min_blocks(unit: Unit) -> Iterator[Report]:
    """The second argument of `__launch_bounds__` means something else on AMD, and costs registers.

    NVIDIA reads it as blocks per SM, HIP as waves per SIMD. For blocks of fewer than 256 threads
    the same number caps a thread's registers lower than was meant, and the rest spills.
    """
    applies = not unit.is_hip and unit.target.wavefront == 64 and "__launch_bounds__" in unit.words
    for kernel in unit.functions if applies else ():
        if len(bounds := unit.launch_bounds(kernel)) != 2:
            continue
        (threads, _), (blocks, span) = bounds
        if not threads.number or not blocks.number or threads.follows_hardware:
            continue
        chosen = any(
            unit.symbols.chosen_per_vendor(place or span) for place in (span, blocks.origin)
        )
        meant = ceil(ceil(threads.number / WIDE_WAVE) * blocks.number / _SIMDS)
        macro_call = "(" in span.code
        if (
            meant < blocks.number
            and 4 <= blocks.number <= _MOST_WAVES
            and not (chosen or macro_call)
        ):
            yield Report(
                span,
                f"Risks spills on {unit.target.card}: this bound means waves per SIMD there",
                f"HIP reads {blocks.number} as waves per SIMD and caps `{kernel.name}` at "
                f"{_REGISTERS // blocks.number // 8 * 8} registers. {blocks.number} blocks of "
                f"{threads.number} threads need only {meant}.",
                f"Pass {meant} on HIP, through a per-vendor macro.",
            )
