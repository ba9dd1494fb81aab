"""What this machine has for building, and how to get the rest."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from waveport.build.pytorch.installation import find_torch
from waveport.build.toolchain import (
    INSTALL,
    HipCompiler,
    ToolchainError,
    find_cuda_compiler,
    find_hip_compiler,
)
from waveport.rocm import is_our_own, rocm_tool
from waveport.vendors.rocm_packages import ROCM_LIBRARIES
from waveport.vendors.targets import TARGETS

GET_TORCH = "pip install torch"
GET_PYTHON_HEADERS = "apt-get install python3-dev"


@dataclass(frozen=True)
class Item:
    subject: str
    found: bool
    detail: str
    command: str = ""  # that gets it


def inventory() -> Iterator[Item]:
    try:
        yield from _of_rocm(find_hip_compiler())
    except ToolchainError as error:
        yield Item("ROCm", False, f"{error}.", INSTALL)
    if torch := find_torch():
        how = "a ROCm wheel" if torch.is_rocm else "whose headers are translated for ROCm"
        yield Item("PyTorch", True, f"{torch.version} in {torch.root}, {how}")
        if not (torch.python_headers / "Python.h").is_file():
            yield Item("Python.h", False, "Most PyTorch extensions need it.", GET_PYTHON_HEADERS)
    else:
        yield Item("PyTorch", False, "Only its extensions need it. Any wheel will do.", GET_TORCH)
    if program := shutil.which("g++"):
        yield Item("g++", True, program)
    else:
        need = "The emulator needs it, and clang needs its library."
        yield Item("g++", False, need, "apt-get install g++")
    try:
        yield Item("nvcc", True, str(find_cuda_compiler().program))
    except ToolchainError as error:
        yield Item("nvcc", False, f"Only builds for NVIDIA need it: {error}.")


def _of_rocm(compiler: HipCompiler) -> Iterator[Item]:
    release = "{}.{}".format(*compiler.release) if compiler.release else "an unknown release"
    origin = f", from `{INSTALL}`" if is_our_own(compiler.rocm) else ""
    yield Item("ROCm", True, f"headers of {release} in {compiler.rocm}{origin}")
    yield Item("compiler", True, f"{compiler.version}, {compiler.program}")
    if hipcc := rocm_tool("hipcc"):
        yield Item("hipcc", True, hipcc)
    else:
        yield Item("hipcc", False, "A port's build may call it.", compiler.command_to_replace)
    known = [name for name in TARGETS if compiler.knows(name)]
    if known:
        yield Item("targets", True, ", ".join(known))
    if unknown := [name for name in TARGETS if name not in known]:
        yield Item("targets", False, ", ".join(unknown), compiler.command_to_replace)
    if present := [package.name for package in ROCM_LIBRARIES if compiler.has(package)]:
        yield Item("libraries", True, ", ".join(present))
    absent: dict[str, list[str]] = {}
    for package in ROCM_LIBRARIES:
        if not compiler.has(package):
            absent.setdefault(compiler.command_to_get(package), []).append(package.name)
    for command, names in absent.items():
        yield Item("libraries", False, ", ".join(names), command)
