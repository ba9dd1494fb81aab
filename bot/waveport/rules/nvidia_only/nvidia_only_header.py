from collections.abc import Iterator
from itertools import islice

from waveport.analysis.names import members_used
from waveport.analysis.translation import untranslated
from waveport.analysis.unit import Unit
from waveport.cpp.directives import Include
from waveport.findings import Effect, Releases, Severity
from waveport.rules.rule import Report, changed, lacking, release_name, rule
from waveport.vendors.absent import GROUP_ALGORITHMS, by_header
from waveport.vendors.headers import (
    hip_counterpart,
    is_left_by_pytorch,
    is_mapped_by_no_translator,
    is_mapped_by_some_translators,
    is_nvidia_header,
)

_GROUP_ALGORITHMS = by_header(*GROUP_ALGORITHMS)
_GUARD = "Guard it with `#ifndef __HIP_PLATFORM_AMD__`, or include the main header."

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
    compiler_says="file not found",
)
def nvidia_only_header(unit: Unit) -> Iterator[Report]:
    """An AMD build includes a header of NVIDIA's that nothing stands in for.

    No translator maps some, such as `cuda_occupancy.h`, and HIP has the algorithms of cooperative
    groups only from ROCm 7.13. In a build that runs no translator, every CUDA header is missing.
    Headers that only some translators map, such as CUB's inner ones, are notes, unless the build is
    PyTorch's and its translator leaves them.
    """
    for include in unit.includes:
        if is_nvidia_header(include.name) and not unit.ships(include):
            yield from islice(_reports(unit, include), 1)


def _reports(unit: Unit, include: Include) -> Iterator[Report]:
    name, at = include.name, include.span
    if feature := _GROUP_ALGORITHMS.get(name):
        if not feature.is_in(unit.policy.rocm):
            uses = members_used(unit, "cooperative_groups", feature.names.split())
            yield Report(
                at,
                lacking(unit, feature.name, feature.since),
                f"It is in {release_name(feature.since)} and later, so `{name}` is not found."
                if feature.since
                else f"HIP has no counterpart of `{name}`.",
                "Guard the include, and on HIP write it out with shuffles or plain copies.",
                key=name,
                common=name,
                causes=[(span, "used here") for _, span in uses],
                releases=Releases(before=feature.since),
            )
        return
    if is_mapped_by_no_translator(name):
        message = "Neither hipify nor PyTorch's translator maps this header."
        yield Report(at, lacking(unit, f"`{name}`"), message, _GUARD, key=name)
    counterpart = hip_counterpart(name)
    if counterpart and not unit.is_hip and (mapping := untranslated(unit)):
        yield Report(
            at,
            f"Does not build for {unit.target.card}: `{name}` is NVIDIA's header",
            f"No translator runs in the AMD build, so nothing turns it into `{counterpart}`.",
            f"Include `{counterpart}` under `#ifdef __HIP_PLATFORM_AMD__`, and this one otherwise.",
            key=name,
            common=counterpart,
            excuse=mapping.doubt,
        )
    if is_left_by_pytorch(name) and unit.compilation.is_pytorch:
        message = "PyTorch's translator does not map this header."
        yield Report(at, lacking(unit, f"`{name}`"), message, _GUARD, key=name, common=name)
    if is_mapped_by_some_translators(name):
        title = f"May not build for {unit.target.card}: HIP has no `{name}`"
        message = "Whether this header is mapped depends on the translator."
        yield Report(at, title, message, _GUARD, key="", severity=Severity.NOTE)
