from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule
from waveport.vendors.libraries import library_of_header

CUDNN = changed(
    "#include <cudnn.h>", "#include <cudnn.h>", "#ifndef __HIPCC__\n#include <cudnn.h>\n#endif"
)


@rule(
    "unportable-library",
    Severity.HIGH,
    Effect.BUILD_ERROR,
    CUDNN,
    quiet=["#include <cub/cub.cuh>"],
    rewrite="a library has no drop-in counterpart",
)
def unportable_library(unit: Unit) -> Iterator[Report]:
    """An AMD build includes an NVIDIA library whose counterpart has another API.

    CUTLASS, cuDNN, TensorRT, NVML, CUPTI, NPP and OptiX need a rewrite. cuBLAS, cuFFT, cuRAND,
    cuSPARSE, cuSOLVER, CUB, Thrust, NCCL and NVTX need only a rename, and are notes.
    """
    for include in unit.includes:
        library = library_of_header(include.name)
        if library is None or (include.quoted and "/" not in include.name and unit.ships(include)):
            continue
        if library.drop_in:
            title = f"{library.name} becomes {library.counterpart} on AMD"
            message = f"The AMD build needs {library.counterpart} in place of {library.name}."
            hint = f"Build with {library.counterpart}; hipify translates the names that differ."
        else:
            title = f"Does not build for {unit.target.card}: {library.name} is NVIDIA-only"
            message = f"`{include.name}` has no drop-in AMD form, so renaming is not enough."
            hint = (
                f"Keep this file out of the AMD build, or guard it and use {library.counterpart}."
            )
        severity = Severity.NOTE if library.drop_in else None
        name = library.name
        yield Report(include.span, title, message, hint, key=name, common=name, severity=severity)
