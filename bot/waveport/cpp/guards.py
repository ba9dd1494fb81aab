"""Which macros an AMD build defines, the project's own vendor guards included."""

from collections.abc import Mapping
from functools import cache, lru_cache

from waveport.cpp.conditions import Absent, Definition
from waveport.cpp.directives import Branch, Conditional, Directives, Include, walk
from waveport.cpp.macros import predefined
from waveport.vendors import macros
from waveport.vendors.naming import is_off_for_amd, name_parts, vendor_by_name
from waveport.vendors.targets import Target


def definitions(values: Mapping[str, str | None]) -> dict[str, Definition]:
    """None undefines."""
    return {name: _definition(name, value) for name, value in values.items()}


@lru_cache(maxsize=8192)
def _definition(name: str, value: str | None) -> Definition:
    return Absent.UNDEFINED if value is None else predefined(name, value)


HOST_PASS_MACROS = definitions(macros.host_pass_macros())


@lru_cache(maxsize=8192)
def assumed(name: str) -> Definition:
    """What to take a macro for when no file in reach defines it."""
    elsewhere = macros.is_device_pass_macro(name) or macros.is_other_platform_macro(name)
    if elsewhere or macros.is_nvidia_macro(name):
        return Absent.UNDEFINED
    if vendor_by_name(name) or name in macros.REMOVED_MACROS:
        return predefined(name, "1")
    return Absent.UNDEFINED if is_off_for_amd(name) else Absent.UNKNOWN


@cache
def device_pass_macros(target: Target) -> dict[str, Definition]:
    return definitions(macros.device_pass_macros(target))


@cache
def build_macros(rocm: macros.Release) -> dict[str, Definition]:
    of_rocm = macros.hip_macros(rocm) | macros.build_system_macros(rocm)
    return definitions({**macros.PLATFORM_MACROS, **of_rocm})


def guards_shown_by(directives: Directives) -> dict[str, Definition]:
    """A guard may have any name: the branch that includes HIP's runtime is the AMD one."""
    shown: dict[str, Definition] = {}
    for node in directives.all(Conditional):
        if amd := amd_branch(node):
            for branch in node.branches[: node.branches.index(amd) + 1]:
                words = branch.bare_test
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
