"""The macros that each vendor's compiler and runtime header define."""

import re

from waveport.findings import Release as Release
from waveport.vendors.targets import Target

SYNC_BUILTINS = "HIP_ENABLE_WARP_SYNC_BUILTINS"  # ROCm 6 has `__shfl_sync` only on request
WAVEFRONT_MACROS = frozenset({"__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"})
WAVEFRONT_MACROS_GONE = (7, 2)
# Gone since ROCm 6. One rule says so; the others read the code as its author meant it.
REMOVED_MACROS = frozenset({"__HIP_PLATFORM_HCC__", "__HCC__"})
SUCCESSORS = dict.fromkeys(REMOVED_MACROS, "__HIP_PLATFORM_AMD__") | {
    "__HIP_PLATFORM_NVCC__": "__HIP_PLATFORM_NVIDIA__"
}
HIP_MACROS = ("__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__")
# Of the compiler and the system that an AMD build is taken to use.
PLATFORM_MACROS = {"__clang__": "1", "__linux__": "1", "__cplusplus": "201703L", "__GNUC__": "4"}

# NVIDIA's side is taken to be an A100 with CUDA 12.8.
A100 = 800
_CUDA_VERSIONS = {
    "CUDA_VERSION": "12080",
    "CUDART_VERSION": "12080",
    "__CUDACC_VER_MAJOR__": "12",
    "__CUDACC_VER_MINOR__": "8",
}
CUDA_VERSION_MACROS = frozenset(_CUDA_VERSIONS)
FIRST_CUDA_FOR_A100 = dict(zip(_CUDA_VERSIONS, ("11000", "11000", "11", "0"), strict=True))

_OF_NVIDIA = re.compile(r"__CUDA\w*|__NV\w+|_NVHPC_CUDA")
_OF_DEVICE_PASS = re.compile(
    r"__gfx\w+|__GFX\d+__|__AMDGCN__|__AMDGPU__|__HIP_DEVICE_COMPILE__|__HIP_NO_IMAGE_SUPPORT"
)
_OF_OTHER_PLATFORMS = re.compile(
    r"__HIPCC_RTC__|__HIP_DEVICE__|_WIN32|_WIN64|WIN32|_MSC_VER|__APPLE__|__aarch64__"
    r"|__INTELLISENSE__|DOXYGEN\w*"
)


def hip_macros(rocm: Release) -> dict[str, str]:
    """What clang and HIP's runtime header define in both passes."""
    major, minor = rocm
    return dict.fromkeys(HIP_MACROS, "1") | {
        "HIP_VERSION_MAJOR": str(major),
        "HIP_VERSION_MINOR": str(minor),
        "HIP_VERSION": str(major * 10_000_000 + minor * 100_000),
    }


def build_system_macros(rocm: Release) -> dict[str, str]:
    """What PyTorch's build defines for ROCm, and most other projects after it."""
    major, minor = rocm
    return {
        "USE_ROCM": "1",
        "ROCM_VERSION": str(major * 10_000 + minor * 100),
        "ROCM_VERSION_MAJOR": str(major),
        "ROCM_VERSION_MINOR": str(minor),
        "TORCH_HIP_VERSION": str(major * 100 + minor),
    }


def device_pass_macros(target: Target) -> dict[str, str]:
    names = [f"__{target.name}__", target.family_macro, "__HIP_DEVICE_COMPILE__"]
    names += ["__AMDGCN__", "__AMDGPU__"]
    if not target.has_textures:
        names.append("__HIP_NO_IMAGE_SUPPORT")
    return dict.fromkeys(names, "1") | dict.fromkeys(WAVEFRONT_MACROS, str(target.wavefront))


def host_pass_macros() -> dict[str, str]:
    """Where the compiler has these at all, its host pass says 64, whatever the target."""
    return dict.fromkeys(WAVEFRONT_MACROS, "64")


def nvcc_macros(architecture: int | None = None) -> dict[str, str]:
    """Of nvcc's device pass for `architecture`, such as `A100`, or else of its host pass."""
    device = {"__CUDA_ARCH__": str(architecture)} if architecture else {}
    return {"__CUDACC__": "1", "__NVCC__": "1", **_CUDA_VERSIONS, **device}


def is_nvidia_macro(name: str) -> bool:
    """Whether only NVIDIA's compilers and headers define it."""
    return name in CUDA_VERSION_MACROS or bool(_OF_NVIDIA.fullmatch(name))


def is_device_pass_macro(name: str) -> bool:
    """Whether clang defines it in the device pass of some AMD target, and never for the host."""
    return bool(_OF_DEVICE_PASS.fullmatch(name))


def is_other_platform_macro(name: str) -> bool:
    return bool(_OF_OTHER_PLATFORMS.fullmatch(name))
