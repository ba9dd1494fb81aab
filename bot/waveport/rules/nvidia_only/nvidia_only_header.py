import re
from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

_ABSENT = re.compile(
    r"cuda_occupancy\.h|cudaTypedefs\.h|cuda/(ptx|annotated_ptr)|crt/.+|cub/detail/.+"
    r"|sm_\d+_(intrinsics|atomic_functions)\.h(pp)?"
)
_UP_TO_THE_TRANSLATOR = re.compile(r"device_launch_parameters\.h|cub/(?!cub\.cuh).+")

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
        absent = _ABSENT.fullmatch(include.name)
        if (absent or _UP_TO_THE_TRANSLATOR.fullmatch(include.name)) and not unit.ships(include):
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
