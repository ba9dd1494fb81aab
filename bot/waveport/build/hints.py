"""What to do about an error or a warning that no finding of the scanner explains."""

import re

from waveport.build.diagnostics import Diagnostic
from waveport.build.warnings import Hazard
from waveport.findings import CompilerWarning
from waveport.project.compilation import Compilation, Translation
from waveport.vendors.headers import hip_counterpart, is_nvidia_header
from waveport.vendors.hipnames import hip_name
from waveport.vendors.naming import looks_like_nvidias

_GUARD = "keep it under `#ifndef __HIP_PLATFORM_AMD__`"
_SUGGESTED = re.compile(r"; did you mean '([\w:]+)'\?")


def error_hint(error: Diagnostic, compilation: Compilation, *, only_amd_sees_it: bool) -> str:
    name, header = error.undeclared_name, error.missing_header
    if header and (counterpart := hip_counterpart(header)):
        return f"Nothing renames this include. For AMD, include `<{counterpart}>` in its place."
    if header and is_nvidia_header(header):
        return f"ROCm has no counterpart of this header: {_GUARD}, with the code that needs it."
    if header:
        return "The change removes this header. Include its successor, or remove the include."
    if name and (counterpart := hip_name(name)):
        if compilation.translation is Translation.OWN_HEADER:
            return f"Add `#define {name} {counterpart}` to the header that maps CUDA's names."
        return f"Nothing renames `{name}` in this build. For AMD, write `{counterpart}`."
    if name and looks_like_nvidias(name):
        return f"HIP has no `{name}`. Give AMD another way, and {_GUARD}."
    why = "Only an AMD build sees this line, so NVIDIA's did not notice. " * only_amd_sees_it
    if suggested := _SUGGESTED.search(error.message):
        return f"{why}The compiler suggests `{suggested[1]}`."
    if error.in_assembly:
        return f"AMD's assembler cannot read this. Write it in C++ for AMD, and {_GUARD}."
    if "exceeds limit" in error.message:
        kilobytes = compilation.target.lds_bytes // 1024
        return f"Keep a block's shared memory within {kilobytes} KiB, as with a smaller tile."
    if name:
        return f"{why}Declare `{name}` for AMD too, or use the name that replaced it."
    if why:
        return f"{why}Bring it in line with the rest of the change."
    return f"If nvcc accepts this, write it in a form that clang accepts too, or {_GUARD}."


def hazard_words(hazard: Hazard) -> tuple[str, str]:
    """Its consequence, and its fix."""
    name = hazard.name
    if hazard.kind is CompilerWarning.TRUNCATED_MASK:
        return (
            f"The mask from `{name}` loses lanes 32–63",
            "Keep it in `unsigned long long`, and use `__popcll` or `__ffsll` on it.",
        )
    if hazard.kind is CompilerWarning.UNSET_SHUFFLE:
        return (
            f"`{name}` is given a value that some lanes never set, so clang may drop the test",
            "Initialise the variable, as with `= 0`.",
        )
    return (
        f"On the host, HIP's `{name}` takes only `int`, and cuts this value down to one",
        f"Write `std::{name}<T>(a, b)` with its type. PyTorch's hipify turns a plain `std::{name}`"
        f" into `::{name}`.",
    )
