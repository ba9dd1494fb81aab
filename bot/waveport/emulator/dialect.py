"""The macros by which a source tells the vendors, and the host pass from the device pass."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_WIDTH_MACROS = ("__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__")
_AMD = {
    "__HIPCC__": "1",
    "__HIP__": "1",
    "__HIP_PLATFORM_AMD__": "1",
    "USE_ROCM": "1",
    "HIP_VERSION_MAJOR": "7",
    "HIP_VERSION_MINOR": "1",
    "HIP_VERSION_PATCH": "0",
    "HIP_VERSION": "70100000",
    **dict.fromkeys(_WIDTH_MACROS, "64"),
}
_AMD_DEVICE = dict.fromkeys(
    ("__HIP_DEVICE_COMPILE__", "__AMDGCN__", "__AMDGPU__", "__GFX9__", "__gfx942__"), "1"
)
_NVIDIA = {
    "__CUDACC__": "1",
    "__NVCC__": "1",
    "__CUDACC_VER_MAJOR__": "12",
    "__CUDACC_VER_MINOR__": "8",
    "CUDA_VERSION": "12080",
    "CUDART_VERSION": "12080",
}
# Newest first. The oldest is older than almost any guard around PTX.
_NVIDIA_ARCHITECTURES = ("800", "520")

# A port often drops __syncwarp. Code without such a test is the same at both widths, and a race in
# it is a race on NVIDIA too.
_VENDOR_TEST = re.compile(rb"#[ \t]*(?:el)?if.*(?:__HIP|__AMD|__CUDA|__NVCC|USE_HIP|ROCM)")
_ANY_CODE = re.compile(b"")

Macros = Mapping[str, str | None]  # None undefines


@dataclass(frozen=True)
class Dialect:
    """What is defined besides `vendor_macros`."""

    both_passes: Macros
    device_pass: Macros
    fallback_pass: Macros | None = (
        None  # of the pass whose functions stand in for those with assembly
    )
    # Code that matches this may count on a wave's lanes using shared memory in step, as AMD's do.
    lockstep: re.Pattern[bytes] | None = None


def vendor_macros(wave: int) -> Mapping[str, str]:
    return _AMD if wave == 64 else _NVIDIA


def dialects(wave: int, *, hip: bool) -> list[Dialect]:
    """The preferred one first. A later one is for code that it cannot run."""
    if wave == 64:
        return [Dialect({}, _AMD_DEVICE, lockstep=_ANY_CODE if hip else _VENDOR_TEST)]
    width = dict.fromkeys(_WIDTH_MACROS, "32")
    platform = {"__HIP_PLATFORM_NVIDIA__": "1", **width} if hip else {}
    device = {"__HIP_DEVICE_COMPILE__": "1"} if hip else {}
    newest, oldest = (device | {"__CUDA_ARCH__": each} for each in _NVIDIA_ARCHITECTURES)
    amd = {**dict.fromkeys(_NVIDIA), **_AMD, **width, "__HIP_DEVICE_COMPILE__": "1"}
    lockstep = _ANY_CODE if hip else None
    return [
        Dialect(platform, newest, lockstep=lockstep),
        Dialect(platform, oldest, lockstep=lockstep),
        Dialect(platform, newest, fallback_pass=amd, lockstep=_ANY_CODE),
    ]
