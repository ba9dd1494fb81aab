from collections.abc import Iterator
from itertools import islice

from waveport.analysis.translation import (
    Untranslated,
    cuda_names,
    names_for_nvidia_alone,
    neutral_header,
    untranslated,
)
from waveport.analysis.unit import Unit
from waveport.cpp.text import Span
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import UNDECLARED, Report, changed, rule
from waveport.vendors.hipnames import hip_header, hip_name, is_checked

_MOST_NAMED = 8

LEFT_OVER = changed(
    """
    #include <hip/hip_runtime.h>

    void clear(void* p, size_t bytes) { (void)cudaMemset(p, 0, bytes); }
    """,
    "cudaMemset",
    "hipMemset",
    path="kernel.hip",
)
QUIET = ("int cudaDeviceCountOfOurOwn();",)


@rule(
    "cuda-api-name",
    Severity.HIGH,
    Effect.BUILD_ERROR,
    LEFT_OVER,
    quiet=QUIET,
    assumes=Assumption.CUDA_NAMES,
    compiler_says=UNDECLARED,
)
def cuda_api_name(unit: Unit) -> Iterator[Report]:
    """A CUDA name reaches an AMD build that does not translate it.

    Nothing translates a `.hip` file any further. Other sources need hipify, or a compatibility
    header of the project's own, which must then map every name that the code uses. So must one
    that gives both vendors a name such as `gpuMalloc`. Where nothing shows how a `.cu` file is
    built for AMD, CUDA's names are normal: a note.
    """
    yield from _mapped_for_nvidia_alone(unit)
    if unit.is_hip and not unit.is_pytorch_extension:
        yield from _left_in_hip(unit)
    elif any(cuda_names(unit)) and (mapping := untranslated(unit)):
        yield from _unmapped(unit, mapping)
    elif not unit.knows_amd:
        for name, span, _ in islice(_renamed(unit), 1):
            yield Report(
                span,
                "Uses CUDA's API names",
                f"An AMD build must translate names such as `{name}`.",
                "Run hipify in the build, or map the names in a compatibility header.",
                key="",
                severity=Severity.NOTE,
            )


def _left_in_hip(unit: Unit) -> Iterator[Report]:
    for name, span, renamed in _renamed(unit):
        yield Report(
            span,
            f"Does not build for {unit.target.card}: `{name}` is CUDA's name",
            f"Nothing translates a `.hip` file, and no header here maps `{name}`.",
            f"Use `{renamed}`.",
            key="",
            fix=[span.replaced_by(renamed)] if is_checked(name) else (),
        )


def _unmapped(unit: Unit, mapping: Untranslated) -> Iterator[Report]:
    header, uses = mapping.header, list(cuda_names(unit))
    prefix, neutral = neutral_header(unit) or ("", None)
    names = list(dict.fromkeys(name for name, _ in uses))
    for name, span in uses:
        renamed = hip_name(name) or name
        own = prefix + name.removeprefix("cuda")
        has_own = neutral and name.startswith("cuda") and unit.symbols.renamed(own) == renamed
        if has_own:
            why, hint = f"nothing maps `{name}`", f"Use the project's `{own}`."
        elif mapping.forgotten:
            why = f"this file does not include `{mapping.forgotten}`"
            hint = f"Include that header, and see that it maps `{name}` to `{renamed}`."
        elif header:
            others = [f"`{other}`" for other in names if other != name][:_MOST_NAMED]
            nor = f", nor {', '.join(others)}" if others else ""
            why = f"`{header.path}` does not map `{name}`{nor}"
            rest = ", and likewise the rest" if nor else ""
            hint = f"Add `#define {name} {renamed}` to `{header.path}`{rest}."
        else:
            why = f"no header that this file includes maps `{name}`"
            hint = f"Include the project's compatibility header, or map it to `{renamed}`."
        edit = header.with_mapping(name, renamed) if header and is_checked(name) else None
        if has_own:
            edit = span.replaced_by(own) if is_checked(name) else None
        yield Report(
            span,
            f"Does not build for {unit.target.card}: `{name}` is not mapped to HIP",
            f"No translator runs in the AMD build, and {why}.",
            hint,
            key="",
            common=header.path if header else "",
            fix=[edit] if edit else (),
            excuse=mapping.doubt,
        )


def _mapped_for_nvidia_alone(unit: Unit) -> Iterator[Report]:
    if not (neutral := neutral_header(unit)):
        return
    prefix, header = neutral
    for name, span, definition in names_for_nvidia_alone(unit, prefix):
        cuda = definition.text.strip()
        hip = hip_name(cuda)
        edit = header.with_mapping(name, hip) if hip and is_checked(cuda) else None
        yield Report(
            span,
            f"Does not build for {unit.target.card}: `{name}` is not mapped to HIP",
            f"It is defined as `{cuda}` for NVIDIA, and not at all for AMD.",
            f"Add `#define {name} {hip}` to AMD's part of `{header.path}`."
            if hip
            else "HIP has no counterpart, so guard the use or define a stand-in.",
            key=prefix,
            common=f"{header.path} {prefix}",
            causes=[(definition.name_span, "defined for NVIDIA")],
            fix=[edit] if edit else (),
        )


def _renamed(unit: Unit) -> Iterator[tuple[str, Span, str]]:
    for include in unit.includes:
        if (renamed := hip_header(include.name)) and not unit.ships(include):
            yield include.name, include.span, renamed
    for name, span in cuda_names(unit):
        yield name, span, hip_name(name) or name
