"""What every extension shares, built once for an installation of torch."""

import fcntl
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from waveport.cache import digest
from waveport.emulate.settings import Settings
from waveport.emulate.stand_ins.compiling import CompileError, NotEmulatedError, run_tool

STANDARD = 20
HOST_FLAGS = (f"-std=gnu++{STANDARD}", "-O0", "-w", "-fPIC", "-fpermissive", "-Ulinux", "-Uunix")
_AS_FOR_KERNELS = ("-g1", "-gdwarf-4")  # g++ takes no header that was precompiled without them
AS_WHEN_PRECOMPILED = "-D__cpp_threadsafe_static_init=200806L"  # which a kernel's flags remove
_PACKAGE = Path(__file__).parent
# Headers of torch, without their ending, and ours that takes the place of each.
_REPLACED = {
    "torch_runtime.h": """
        c10/cuda/CUDACachingAllocator c10/cuda/CUDAEvent c10/cuda/CUDAException
        c10/cuda/CUDAFunctions c10/cuda/CUDAGuard c10/cuda/CUDAMacros c10/cuda/CUDAStream
        c10/cuda/CUDAMiscFunctions c10/cuda/impl/cuda_cmake_macros ATen/cuda/ATenCUDAGeneral
        ATen/cuda/CUDAContextLight ATen/cuda/CUDAEvent ATen/cuda/Exceptions ATen/cuda/CUDAConfig
        ATen/hip/impl/HIPGuardImplMasqueradingAsCUDA ATen/hip/impl/HIPStreamMasqueradingAsCUDA""",
    "torch_runtime.h ../ATen/Context.h": "ATen/cuda/CUDAContext ATen/cuda/CUDAUtils",
    "torch_atomics.h": "ATen/cuda/Atomic THC/THCAtomics",
    "torch_atomics.h ../ATen/Context.h": "ATen/cuda/CUDAApplyUtils",
}


@dataclass(frozen=True)
class Support:
    settings: Settings
    root: Path  # of the package
    python_headers: Path

    @cached_property
    def identity(self) -> str:
        """Of torch, g++ and the headers that are precompiled with it."""
        library, gxx = self.root / "lib/libtorch_cpu.so", Path(shutil.which("g++") or "g++")
        files = [(path, path.stat().st_size, path.stat().st_mtime) for path in (library, gxx)]
        own = [
            (_PACKAGE / f"include/waveport/torch_{n}.h").read_bytes()
            for n in ("tensors", "scalars")
        ]
        return digest([files, own, HOST_FLAGS, _AS_FOR_KERNELS])[:24]

    @property
    def folder(self) -> Path:
        return Path(self.settings.cache, f"emulate/torch-{self.identity}")

    @property
    def includes(self) -> list[str]:
        theirs = [self.root / "include", self.root / "include/torch/csrc/api/include"]
        own = [
            _PACKAGE / "include",
            self._once(f"replaced-{digest(_REPLACED)[:8]}", self._write_replacements),
        ]
        return [f"-isystem{folder}" for folder in (*own, *theirs, self.python_headers)]

    @property
    def libraries(self) -> list[str]:
        folder = os.fspath(self.root / "lib")
        return [f"-L{folder}", "-Xlinker", f"-rpath={folder}", "-ltorch_cpu", "-lc10"]

    def first_header(self, *, tensors: bool) -> Path:
        if not tensors:
            return _PACKAGE / "include/waveport/torch_scalars.h"
        return self._once("precompiled", self._precompile) / "tensors.h"

    def device(self) -> Path:
        """The library of device.cpp. Raises `NotEmulatedError` for a torch that it does not fit."""
        library = self.folder / f"device-{self.settings.identity}-{self.settings.target}.so"
        try:
            return self._once(library.name, lambda draft: self._link_device(draft, library))
        except CompileError as error:
            first = next((line for line in str(error).splitlines() if "error" in line), error)
            raise NotEmulatedError(
                f"this release of torch cannot be given a device: {first}"
            ) from None

    def _once(self, name: str, build: Callable[[Path], object]) -> Path:
        path = self.folder / name
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                build(draft := self.folder / f"{name}.draft")
                draft.replace(path)
        return path

    def _write_replacements(self, folder: Path) -> None:
        for ours, names in _REPLACED.items():
            text = "".join(
                f"#include <{os.path.normpath(f'waveport/{n}')}>\n" for n in ours.split()
            )
            for name in names.split():
                for spelled in (name, name.replace("cuda", "hip").replace("CUDA", "HIP")):
                    (folder / spelled).parent.mkdir(parents=True, exist_ok=True)
                    for ending in (".h", ".cuh"):
                        (folder / f"{spelled}{ending}").write_text(text)

    def _precompile(self, folder: Path) -> None:
        self.settings.record("compiling", "torch's headers, once for this release")
        folder.mkdir(exist_ok=True)
        (folder / "tensors.h").write_text("#include <waveport/torch_tensors.h>\n")
        run_tool(
            [
                "g++",
                *HOST_FLAGS,
                *_AS_FOR_KERNELS,
                *self.includes,
                "-xc++-header",
                f"{folder}/tensors.h",
            ]
        )

    def _link_device(self, draft: Path, library: Path) -> None:
        source = _PACKAGE / "device.cpp"

        def compile_it(output: Path) -> None:
            first = f"-include{self.first_header(tensors=True)}"
            self.settings.record("compiling", "the device for torch")
            words = ["g++", *HOST_FLAGS, *self.includes, first, "-c", os.fspath(source)]
            run_tool([*words, "-o", os.fspath(output)])

        built = self._once(f"device-{digest(source.read_bytes())[:16]}.o", compile_it)
        words = ["g++", "-shared", "-fPIC", "-std=c++17", os.fspath(built), *self.libraries]
        words += (f"-isystem{each}" for each in self.settings.host_includes)
        words += (os.fspath(_PACKAGE / "runtime.cpp"), self.settings.runtime)
        run_tool([*words, "-Xlinker", f"-soname={library}", "-o", os.fspath(draft)])
