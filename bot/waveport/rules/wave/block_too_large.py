from collections.abc import Iterator
from math import prod

from waveport.analysis.lanes import may_be_for_64_lanes
from waveport.analysis.threads import MOST_THREADS
from waveport.analysis.unit import Unit
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

ROWS = changed(
    """
    __global__ void clear(float* x) { x[threadIdx.y * blockDim.x + threadIdx.x] = 0; }
    void run(float* x, const cudaDeviceProp& prop) { clear<<<1, dim3(prop.warpSize, 32)>>>(x); }
    """,
    "warpSize, 32",
    "warpSize, 1024 / prop.warpSize",
)
QUIET = (
    """
    __global__ void clear(float* x);
    void run(float* x) { clear<<<1, dim3(32, 32)>>>(x); }
    """,
)


@rule(
    "block-too-large",
    Severity.CRITICAL,
    Effect.RUN_TIME_FAILURE,
    ROWS,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def block_too_large(unit: Unit) -> Iterator[Report]:
    """A block that is sized in warps outgrows its limit when a warp has 64 lanes.

    A launch fails if the block has more than 1,024 threads, or more than the kernel's
    `__launch_bounds__` allows.
    """
    for launch in unit.launches:
        threads = max(map(prod, launch.shapes), default=None)
        is_chosen = launch.threads is None and may_be_for_64_lanes(launch.guards)
        if threads is None or is_chosen or not launch.block.value.follows_hardware:
            continue
        limit, limit_span = MOST_THREADS, None
        kernels = unit.kernels_of(launch)
        for bound, span in unit.launch_bounds(kernels[0])[:1] if len(kernels) == 1 else ():
            if bound.number is not None and bound.number < limit:
                limit, limit_span = bound.number, span
        if threads > limit:
            comes = "comes" if launch.threads else "can come"
            allowed = f"`__launch_bounds__` allows {limit}" if limit_span else "the limit is 1,024"
            yield Report(
                launch.block.site,
                f"The launch fails on {unit.target.card}: this block has {threads:,} threads",
                f"With 64 lanes to a wave, {quote(launch.block.site)} {comes} to {threads:,} "
                f"threads, and {allowed}.",
                "Fix the number of threads, and derive the number of warps from it.",
                key=launch.kernel,
                causes=[(launch.block.value.origin, "sized here"), (limit_span, "the bound")],
            )
