"""Which macros an AMD build defines, the project's own vendor guards included."""

import re
from functools import lru_cache

from waveport.cpp.conditions import Absent, Definition
from waveport.cpp.directives import Branch, Conditional, Directives, Include, walk
from waveport.cpp.macros import predefined
from waveport.policy import Policy
from waveport.vendors.targets import Target

CUDA_VERSION_MACROS = frozenset(
    {"CUDA_VERSION", "CUDART_VERSION", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"}
)
# Gone since ROCm 6. One rule says so; the others read the code as its author meant it.
REMOVED_MACROS = frozenset({"__HIP_PLATFORM_HCC__", "__HCC__"})

WAVEFRONT_MACROS = frozenset({"__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"})
# Where the compiler has them at all, its host pass has them too, and says 64.
HOST_PASS_MACROS: dict[str, Definition] = {n: predefined(n, "64") for n in WAVEFRONT_MACROS}
PYTORCH_HEADERS = ("torch/", "ATen/", "c10/")

_ALWAYS = ("__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__", "USE_ROCM", "__clang__", "__linux__")
_NEVER = re.compile(
    r"__CUDA.*|__NV.*|__gfx\w+|__GFX\d+__|__AMDGCN__|__AMDGPU__|__HIP_DEVICE_COMPILE__"
    r"|__HIPCC_RTC__|__HIP_NO_IMAGE_SUPPORT|__HIP_DEVICE__|_WIN32|_WIN64|WIN32|_MSC_VER"
    r"|__APPLE__|__aarch64__|__INTELLISENSE__|DOXYGEN\w*|_NVHPC_CUDA"
)
_AMD_WORDS = frozenset({"HIP", "HIPCC", "ROCM", "AMD", "AMDGPU", "AMDGCN", "ROCCLR"})
_OTHER_VENDORS = frozenset({"NVIDIA", "NVCC", "NVRTC", "MUSA", "SYCL", "MACA", "XPU", "METAL"})
_OPT_OUTS = frozenset({"NO", "NOT", "DISABLE", "DISABLED", "WITHOUT"})
_FILLERS = frozenset(
    {"ENABLED", "ENABLE", "BUILD", "BACKEND", "PLATFORM", "SUPPORT", "AVAILABLE", "COMPILE"}
    | {"COMPILER", "COMPILATION", "GPU", "TARGET", "MODE", "RUNTIME", "DEVICE", "ON", "FOUND"}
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
    return True if parts and parts[-1] in _AMD_WORDS else None


@lru_cache(maxsize=8192)
def names_amd(name: str) -> bool:
    """Whoever tests this name has thought about AMD."""
    return not {*_AMD_WORDS, "HCC", "GFX", "CDNA", "RDNA", "GCN"}.isdisjoint(name_parts(name))


@lru_cache(maxsize=8192)
def assumed(name: str) -> Definition:
    """What to take a macro for when no file in reach defines it."""
    if name in CUDA_VERSION_MACROS or _NEVER.fullmatch(name):
        return Absent.UNDEFINED
    vendor = vendor_by_name(name)
    if vendor or name in REMOVED_MACROS:
        return predefined(name, "1")
    parts = name_parts(name)
    if vendor is False or "MUSA" in parts or _OPT_OUTS.intersection(parts):
        return Absent.UNDEFINED
    return Absent.UNKNOWN


def device_pass_macros(target: Target) -> dict[str, Definition]:
    names = [f"__{target.name}__", target.family_macro, "__HIP_DEVICE_COMPILE__", "__AMDGCN__"]
    names += ["__AMDGPU__", *([] if target.has_textures else ["__HIP_NO_IMAGE_SUPPORT"])]
    values = dict.fromkeys(names, "1") | dict.fromkeys(WAVEFRONT_MACROS, str(target.wavefront))
    return {name: predefined(name, value) for name, value in values.items()}


def build_macros(policy: Policy) -> dict[str, Definition]:
    major, minor = policy.rocm
    values = dict.fromkeys(_ALWAYS, "1") | {
        "__cplusplus": "201703L",
        "__GNUC__": "4",
        "HIP_VERSION_MAJOR": str(major),
        "HIP_VERSION_MINOR": str(minor),
        "HIP_VERSION": str(major * 10_000_000 + minor * 100_000),
        "ROCM_VERSION": str(major * 10_000 + minor * 100),
        "ROCM_VERSION_MAJOR": str(major),
        "ROCM_VERSION_MINOR": str(minor),
        "TORCH_HIP_VERSION": str(major * 100 + minor),
        **policy.defines,
    }
    return {name: predefined(name, value) for name, value in values.items()}


def guards_shown_by(directives: Directives) -> dict[str, Definition]:
    """A guard may have any name: the branch that includes HIP's runtime is the AMD one."""
    shown: dict[str, Definition] = {}
    for node in walk(directives.nodes):
        if isinstance(node, Conditional) and (amd := amd_branch(node)):
            for branch in node.branches[: node.branches.index(amd) + 1]:
                words = [t.text for t in branch.tokens if t.text not in ("defined", "(", ")")]
                if words and words[:-1] in ([], ["!"]) and words[-1].isidentifier():
                    name, holds = words[-1], (branch is amd) == (len(words) == 1)
                    if assumed(name) is Absent.UNKNOWN:
                        shown[name] = predefined(name, "1") if holds else Absent.UNDEFINED
    # hipify turns __CUDACC__ into __HIPCC__; a file that tests both is not translated.
    if "__CUDACC__" in directives.file.masked:
        translated = "__HIP" not in directives.file.masked
        shown["__CUDACC__"] = predefined("__CUDACC__", "1") if translated else Absent.UNDEFINED
    return shown


def amd_branch(conditional: Conditional) -> Branch | None:
    """The branch that includes HIP's runtime, unless it is only an include guard's."""
    for branch in () if conditional.is_include_guard else conditional.branches:
        if any(isinstance(n, Include) and "hip/hip_runtime" in n.name for n in branch.nodes):
            return branch
    return None


def is_taken_by_amd(branch: Branch, conditional: Conditional) -> bool:
    """Whether the code itself shows that AMD builds take a branch whose test we cannot decide."""
    if conditional.is_include_guard or amd_branch(conditional) is branch:
        return True
    if len(conditional.branches) > 1:
        return False
    inner = [node for node in walk(branch.nodes) if isinstance(node, Conditional)]
    if any(vendor_by_name(word) for node in inner for word in node.words):
        return True  # it tells the vendors apart
    # `#ifdef WITH_CUDA` around a whole file only says that the file is built for a GPU.
    file, start, end = conditional.span
    is_gpu_switch = any(name_parts(word)[-1:] in (["CUDA"], ["GPU"]) for word in branch.words)
    return is_gpu_switch and file.masked.find(";", 0, start) == file.masked.find(";", end) == -1
