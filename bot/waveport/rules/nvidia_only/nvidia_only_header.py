from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule
from waveport.vendors.headers import is_mapped_by_no_translator, is_mapped_by_some_translators

OCCUPANCY = changed(
    "#include <cuda_occupancy.h>",
    "#include <cuda_occupancy.h>",
    "#ifndef __HIPCC__\n#include <cuda_occupancy.h>\n#endif",
)


@rule(
    "nvidia-only-header",
    Severity.HIGH,
    Effect.BUILD_ERROR,
    OCCUPANCY,
    quiet=["#include <cuda_fp16.h>"],
)
def nvidia_only_header(unit: Unit) -> Iterator[Report]:
    """An AMD build includes a toolkit header that HIP lacks and no translator maps.

    Headers that only some translators map, such as CUB's inner ones, are notes.
    """
    for include in unit.includes:
        absent = is_mapped_by_no_translator(include.name)
        if (absent or is_mapped_by_some_translators(include.name)) and not unit.ships(include):
            yield Report(
                include.span,
                f"{'Does' if absent else 'May'} not build for {unit.target.card}: "
                f"HIP has no `{include.name}`",
                "Neither hipify nor PyTorch's translator maps this header."
                if absent
                else "Whether this header is mapped depends on the translator.",
                "Guard it with `#ifndef __HIP_PLATFORM_AMD__`, or include the main header.",
                key=include.name if absent else "",
                severity=None if absent else Severity.NOTE,
            )
