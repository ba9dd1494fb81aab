"""Finds the GPU compilers, and says how to call them."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from waveport.build.forwarding import RUNTIME, write_common_headers
from waveport.lazy import lazy
from waveport.process import run_limited, scrubbed_environment
from waveport.rocm import HIP_HEADER, headers_release, installed_root, is_our_own, rocm_root
from waveport.vendors.macros import (
    WAVEFRONT_MACROS,
    WAVEFRONT_MACROS_GONE,
    Release,
    device_pass_macros,
    host_pass_macros,
)
from waveport.vendors.rocm_packages import RocmPackage
from waveport.vendors.targets import Target

INSTALL = "waveport toolchain install"

# gfx942 needs the device libraries of ROCm 6, which clang reads from release 19 on.
_CLANG_NAMES = ("amdclang++", *(f"clang++-{release}" for release in range(24, 18, -1)), "clang++")
# Where distributions and AMD's archives keep the device libraries, which --rocm-path misses.
_OTHER_BITCODE = (
    "lib/llvm-*/lib/clang/*/amdgcn/bitcode",
    "lib*/amdgcn/bitcode",
    "lib*/*/amdgcn/bitcode",
)


class ToolchainError(Exception):
    """A compiler is missing. The message says how to point at one."""


@dataclass(frozen=True)
class HipCompiler:
    program: Path
    rocm: Path
    bitcode: Path | None = None  # where clang would not find it

    @lazy
    def version(self) -> str:
        """As in "clang version 22.1.0"."""
        named = re.search(r".*clang version \S+", self._ask("--version"))
        return named[0] if named else self.program.name

    @lazy
    def release(self) -> Release | None:
        """That of HIP's headers."""
        return headers_release(self.rocm)

    def knows(self, target: str, seconds: int = 60) -> bool:
        """Whether it has the target and its device library. In doubt, it is tried."""
        command = self.hip_command(Path(os.devnull), target)[1:]
        said = self._ask(*command, "--cuda-device-only", "-c", "-###", seconds=seconds)
        return not re.search(rf"error: (invalid target ID|unsupported|cannot find).*{target}", said)

    def wavefront_flags(self, target: Target, *, host: bool) -> list[str]:
        """Older headers need the macros that their own compiler had, and a newer one lacks."""
        if self.release is None or self.release >= WAVEFRONT_MACROS_GONE:
            return []
        macros = host_pass_macros() if host else device_pass_macros(target)
        return [f"-D{name}={macros[name]}" for name in sorted(WAVEFRONT_MACROS)]

    def has(self, package: RocmPackage) -> bool:
        return (self.rocm / "include" / package.header).is_file()

    def command_to_get(self, package: RocmPackage) -> str:
        if is_our_own(self.rocm):
            return f"{INSTALL} --force"
        if self.rocm == Path("/usr"):
            return f"apt-get install {package.debian}"
        if (self.rocm / ".info/version").is_file():  # AMD's packages
            return f"apt-get install {package.amd}"
        return self.command_to_replace

    @property
    def command_to_replace(self) -> str:
        """How to come by a whole toolchain in place of this one."""
        return f"{INSTALL} && export ROCM_PATH={shlex.quote(str(installed_root()))}"

    def _ask(self, *arguments: str, seconds: int = 60) -> str:
        command = [str(self.program), *arguments]
        try:
            return run_limited(command, timeout=seconds, environment=scrubbed_environment()).output
        except OSError:
            return ""

    def command(self, source: Path, target: str, scratch: Path) -> list[str]:
        """Compiles `source`, CUDA or HIP, for the GPU `target`. The caller adds what to produce."""
        names = [] if source.suffix.lower() == ".hip" else cuda_on_hip(scratch)
        return [*self.hip_command(source, target), *names]

    def hip_command(self, source: Path, target: str) -> list[str]:
        """As `command`, for a source that needs none of CUDA's names."""
        command = [str(self.program), f"--rocm-path={self.rocm}", f"--offload-arch={target}"]
        command += [f"--rocm-device-lib-path={self.bitcode}"] if self.bitcode else []
        includes = ["-idirafter", str(self.rocm / "include"), "-D__HIP_PLATFORM_AMD__"]
        return [*command, *includes, "-std=c++17", "-x", "hip", str(source.absolute())]

    def link_flags(self) -> list[str]:
        libraries = self.rocm / "lib"
        return [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lamdhip64"]


@dataclass(frozen=True)
class CudaCompiler:
    program: Path

    def command(self, source: Path, target: str) -> list[str]:
        """Compiles `source` for the GPU `target`. The caller adds what to produce."""
        flags = [f"-arch={target}", "-std=c++17", "-x", "cu"]
        return [str(self.program), *flags, str(source.absolute())]

    def link_flags(self) -> list[str]:
        """nvcc looks in lib64, and NVIDIA's wheels keep the runtime in lib."""
        return [f"-L{self.program.resolve().parents[1] / 'lib'}"]


def cuda_on_hip(scratch: Path) -> list[str]:
    """CUDA names reach HIP through headers written under `scratch`, so line numbers stay true."""
    headers = write_common_headers(scratch / "cuda-on-hip")
    return ["-I", str(headers), "-include", RUNTIME]


def find_hip_compiler(rocm: Path | None = None) -> HipCompiler:
    """HIPCXX, else the ROCm installation's own clang, else the newest on PATH."""
    rocm = (rocm or rocm_root()).absolute()
    if not (rocm / HIP_HEADER).is_file():
        raise ToolchainError(
            f"{rocm} holds no HIP headers: set ROCM_PATH to a ROCm installation, or "
            + "unset it and " * bool(os.environ.get("ROCM_PATH"))
            + f"run `{INSTALL}`"
        )
    bitcode = _misplaced_bitcode(rocm)
    if named := os.environ.get("HIPCXX"):
        return HipCompiler(_named_program("HIPCXX", named), rocm, bitcode)
    homes = [rocm / "lib/llvm", rocm / "llvm", rocm / "lib64/rocm/llvm"]
    # A distribution builds the device libraries with the clang in whose folder it puts them.
    homes += (up for up in (bitcode.parents if bitcode else ()) if up.name.startswith("llvm-"))
    for name in (*(str(home / "bin/clang++") for home in homes), *_CLANG_NAMES):
        if program := shutil.which(name):
            return HipCompiler(Path(program).absolute(), rocm, bitcode)
    raise ToolchainError(f"no clang++ is in {rocm} or on PATH: set HIPCXX to one")


def find_cuda_compiler(toolkit: Path | None = None) -> CudaCompiler:
    """CUDACXX, else nvcc on PATH, else the toolkit's."""
    if named := os.environ.get("CUDACXX"):
        return CudaCompiler(_named_program("CUDACXX", named))
    toolkit = toolkit or Path(os.environ.get("CUDA_PATH") or "/usr/local/cuda")
    if program := shutil.which("nvcc") or shutil.which("nvcc", path=toolkit / "bin"):
        return CudaCompiler(Path(program))
    raise ToolchainError(f"no nvcc is in {toolkit} or on PATH: set CUDACXX to one")


def _misplaced_bitcode(rocm: Path) -> Path | None:
    if os.environ.get("HIP_DEVICE_LIB_PATH") or (rocm / "amdgcn/bitcode").is_dir():
        return None
    newest = (max(rocm.glob(pattern), default=None) for pattern in _OTHER_BITCODE)
    return next(filter(None, newest), None)


def _named_program(variable: str, name: str) -> Path:
    if program := shutil.which(name):
        return Path(program).absolute()
    raise ToolchainError(f"{variable} names {name}, which is not a program")
