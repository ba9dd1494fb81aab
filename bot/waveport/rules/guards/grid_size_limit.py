from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_THREADS_PER_DIMENSION = 2**32
_SMALLEST_USUAL_BLOCK = 32

CLAMP = changed(
    """
    #include <algorithm>
    #include <climits>

    __global__ void clear(char* p, long n);
    void run(char* p, long n) { clear<<<std::min<long>((n + 255) / 256, INT_MAX), 256>>>(p, n); }
    """,
    "INT_MAX",
    "65536",
)
QUIET = (
    """
    __global__ void clear(char* p, long n);
    void run(char* p, long n) { clear<<<(n + 255) / 256, 256>>>(p, n); }
    """,
)


@rule("grid-size-limit", Severity.HIGH, Effect.RUN_TIME_FAILURE, CLAMP, quiet=QUIET)
def grid_size_limit(unit: Unit) -> Iterator[Report]:
    """A grid is capped at NVIDIA's limit, which is far above AMD's.

    On AMD, blocks times threads must stay below 2^32 in each dimension, although `maxGridSize[0]`
    reports 2^31 - 1.
    """
    for launch in unit.launches:
        grid = launch.grid.value.parts[0]
        blocks = grid.number or grid.most
        threads = launch.block_shape[0].number or _SMALLEST_USUAL_BLOCK
        if blocks and blocks * threads >= _THREADS_PER_DIMENSION:
            yield Report(
                launch.grid.site,
                f"Large launches fail on {unit.target.card}: the grid's cap is too high",
                f"{quote(launch.grid.site)} may reach {blocks:,} blocks, and on AMD blocks times "
                "threads must stay below 2^32.",
                "Cap the grid far lower, and cover the rest with a grid-stride loop.",
                common="cap",
                causes=[(grid.origin, "capped here")],
            )
