"""The options by which a user chooses the GPU's vendor, and how each configuration sets them."""

import re
from enum import Enum
from functools import lru_cache

from waveport.vendors.naming import name_parts, vendor_by_name


class Vendor(Enum):
    AMD = "AMD"
    CUDA = "CUDA"  # which some projects also switch on for AMD
    NVIDIA = "NVIDIA"
    OTHER = "another vendor"


class Configuration(Enum):
    """The vendors whose switches are on."""

    AMD = (Vendor.AMD,)
    AMD_WITH_CUDA = (Vendor.AMD, Vendor.CUDA)
    NVIDIA = (Vendor.NVIDIA, Vendor.CUDA)


_WORDS = {
    **dict.fromkeys(("hip", "rocm", "amd", "amdgpu", "hipcc"), Vendor.AMD),
    "cuda": Vendor.CUDA,
    **dict.fromkeys(("nvidia", "nvcc", "nv"), Vendor.NVIDIA),
}
_DETECTED = frozenset({"FOUND", "COMPILER", "TOOLKIT", "LOADED"})
_OF_NVIDIA_ALONE = re.compile(
    r"CU(DNN|TLASS|VS|PTI|FILE|TENSOR|STATEVEC|QUANTUM|SPARSELT|DSS|(FFT|BLAS|SOLVER)MP)"
    r"|NV(SHMEM|TX|ML|JPEG|COMP|LINK|LS)|MNNVL|TENSORRT|OPTIX|RAFT"
)
_AMD_TOOLKIT = re.compile(r"HIPCONFIG|(ROCM|HIP)_(PATH|DIR|HOME|ROOT)")
_NVIDIA_TOOL = re.compile(r"(?i)\bnvcc\b|nvidia-smi|/cuda(-[\d.]+)?(/|$)")
_AMD_TOOL = re.compile(r"(?i)\b(hipcc|hipconfig|rocminfo|rocm-smi|amdclang)|/rocm(-[\d.]+)?(/|$)")


@lru_cache(maxsize=8192)
def vendor_of_switch(name: str) -> Vendor | None:
    """`USE_ROCM` is AMD's switch, and `ROCM_PATH` is nobody's."""
    parts = name_parts(name)
    if not name.isidentifier() or not parts or "64" in name:
        return None
    plain = "_".join(part for part in parts if part not in ("TOOLKIT", "LOADED"))
    by_name = vendor_by_name(plain)
    if by_name is not None:
        is_nvidia = "NVIDIA" in parts or "NVCC" in parts
        return Vendor.AMD if by_name else Vendor.NVIDIA if is_nvidia else Vendor.OTHER
    if vendor_by_name(plain.replace("CUDA", "HIP")):
        return Vendor.CUDA if _DETECTED.isdisjoint(parts) else Vendor.NVIDIA
    return None


def needs_nvidia(option: str) -> bool:
    """Whether it asks for one of NVIDIA's libraries, as `WITH_CUDNN` does."""
    return any(map(_OF_NVIDIA_ALONE.fullmatch, option.upper().split("_")))


def locates_rocm(variable: str) -> bool:
    return bool(_AMD_TOOLKIT.fullmatch(variable))


def vendor_of_word(word: str) -> Vendor | None:
    """For a value such as the "hip" of `BACKEND=hip`."""
    return _WORDS.get(word.lower())


def vendor_of_tool(text: str) -> Vendor | None:
    """For a command or a path that only one vendor's machine has."""
    if _AMD_TOOL.search(text):
        return Vendor.AMD
    return Vendor.NVIDIA if _NVIDIA_TOOL.search(text) else None
