from collections.abc import Iterator

from waveport.analysis.names import all_includes, members_used
from waveport.analysis.unit import Unit
from waveport.cpp.text import Span
from waveport.findings import Effect, Severity
from waveport.rules.rule import UNDECLARED, Example, Report, rule

HEADER = Example(
    """
    #include <mma.h>
    using namespace nvcuda;
    """,
    """
    #ifdef __HIPCC__
    #include <rocwmma/rocwmma.hpp>
    namespace wmma = rocwmma;
    #else
    #include <mma.h>
    namespace wmma = nvcuda::wmma;
    #endif
    """,
)


@rule(
    "wmma-api",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    HEADER,
    quiet=["rocwmma::accumulator* sums;"],
    compiler_says=f"{UNDECLARED}|expected namespace",
    rewrite="matrix-core code has to be rewritten",
)
def wmma_api(unit: Unit) -> Iterator[Report]:
    """An AMD build reaches NVIDIA's warp matrix API.

    HIP has neither `<mma.h>` nor `nvcuda::wmma`. AMD's counterpart is the rocWMMA library.
    """
    places: list[Span] = [i.span for i in unit.includes if i.name == "mma.h" and not unit.ships(i)]
    if "nvcuda" in unit.words and not any(
        i.name.startswith("rocwmma/") for i in all_includes(unit)
    ):
        places += [span for _, span in unit.uses({"nvcuda"})]
    if places:
        places += [span for _, span in members_used(unit, "wmma")]
    for place in places:
        yield Report(
            place,
            f"Does not build for {unit.target.card}: HIP has no warp matrix API",
            "`<mma.h>` and `nvcuda::wmma` exist only in NVIDIA's toolkit, and hipify does not "
            "translate them.",
            "Guard the include and use rocWMMA on AMD, behind a per-vendor namespace alias.",
            key="",
        )
