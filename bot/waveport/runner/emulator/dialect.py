"""The macros by which a source tells the vendors, and the host pass from the device pass."""

from collections.abc import Mapping
from dataclasses import dataclass

_AMD = {
    "__HIPCC__": "1",
    "__HIP__": "1",
    "__HIP_PLATFORM_AMD__": "1",
    "USE_ROCM": "1",
    "HIP_VERSION_MAJOR": "7",
    "HIP_VERSION_MINOR": "1",
    "HIP_VERSION_PATCH": "0",
    "HIP_VERSION": "70100000",
    "__AMDGCN_WAVEFRONT_SIZE": "64",
    "__AMDGCN_WAVEFRONT_SIZE__": "64",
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


@dataclass(frozen=True)
class Dialect:
    """What is defined besides `vendor_macros`."""

    both_passes: Mapping[str, str]
    device_pass: Mapping[str, str]


def vendor_macros(wave: int) -> Mapping[str, str]:
    return _AMD if wave == 64 else _NVIDIA


def dialects(wave: int, *, hip: bool) -> list[Dialect]:
    """The preferred one first. A later one is for code that it cannot run."""
    if wave == 64:
        return [Dialect({}, _AMD_DEVICE)]
    platform = {"__HIP_PLATFORM_NVIDIA__": "1"} if hip else {}
    device = {"__HIP_DEVICE_COMPILE__": "1"} if hip else {}
    return [
        Dialect(platform, device | {"__CUDA_ARCH__": architecture})
        for architecture in _NVIDIA_ARCHITECTURES
    ]
