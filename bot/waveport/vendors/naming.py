"""Which vendor a project's own name, such as `USE_ROCM`, speaks of."""

import re
from functools import lru_cache

_AMD_WORDS = frozenset({"HIP", "HIPCC", "ROCM", "AMD", "AMDGPU", "AMDGCN", "ROCCLR"})
_OTHER_VENDORS = frozenset({"NVIDIA", "NVCC", "NVRTC", "MUSA", "SYCL", "MACA", "XPU", "METAL"})
_OPT_OUTS = frozenset({"NO", "NOT", "DISABLE", "DISABLED", "WITHOUT"})
_FILLERS = frozenset(
    {"ENABLED", "ENABLE", "BUILD", "BACKEND", "PLATFORM", "SUPPORT", "AVAILABLE", "COMPILE"}
    | {"COMPILER", "COMPILATION", "GPU", "TARGET", "MODE", "RUNTIME", "DEVICE", "ON", "FOUND"}
)
_RADEON = re.compile(r"(?<![a-z])(?:rdna|navi\d|gfx1[0-2])", re.IGNORECASE)
_AS_NVIDIA_NAMES = re.compile(
    r"cu(?:da|blas|dnn|fft|rand|solver|sparse|[A-Z])|CU(?:DA|DART)?_|CU[a-z]|nv(?:cuda$|[A-Z])"
    r"|__(?:CUDA|NV|(?!device__|host__|forceinline__|restrict|attribute|cpp)[a-z])"
)
_NAME_PART = re.compile(r"ROCm|ROCclr|[A-Z]+(?![a-z])|[A-Za-z][a-z]*")


def name_parts(name: str) -> list[str]:
    """`kUseROCm` and `USE_ROCM` both end in USE, ROCM."""
    return [part.upper() for part in _NAME_PART.findall(name)]


@lru_cache(maxsize=8192)
def vendor_by_name(name: str) -> bool | None:
    """True for a name that means "built for AMD", False for another vendor's, else None."""
    parts = name_parts(name)
    if _OPT_OUTS.intersection(parts):
        return None
    while parts and parts[-1] in _FILLERS:
        parts.pop()
    if parts and parts[-1] in _OTHER_VENDORS:
        return False
    is_old_platform = parts[-2:] == ["PLATFORM", "HCC"] and not name.startswith("__")
    return True if is_old_platform or (parts and parts[-1] in _AMD_WORDS) else None


@lru_cache(maxsize=8192)
def names_amd(name: str) -> bool:
    """Whoever tests this name has thought about AMD."""
    return not {*_AMD_WORDS, "HCC", "GFX", "CDNA", "RDNA", "GCN"}.isdisjoint(name_parts(name))


def looks_like_nvidias(name: str) -> bool:
    """By how it begins. `hipnames` knows which names are."""
    return bool(_AS_NVIDIA_NAMES.match(name))


def names_radeon(path: str) -> bool:
    return bool(_RADEON.search(path))


def is_off_for_amd(name: str) -> bool:
    """Whether it is another vendor's switch or an opt-out, which an AMD build leaves unset."""
    parts = name_parts(name)
    return vendor_by_name(name) is False or "MUSA" in parts or not _OPT_OUTS.isdisjoint(parts)
