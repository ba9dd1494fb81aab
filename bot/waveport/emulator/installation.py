"""Builds the runtime and the precompiled header, once for a cache folder."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from waveport.emulator.compiler import KERNEL_FLAGS, Compiler, find_gxx
from waveport.emulator.dialect import dialects
from waveport.emulator.gpu import Gpu
from waveport.emulator.libraries import cccl_folder, library_headers
from waveport.emulator.outcome import BuildStoppedError, NotEmulated
from waveport.emulator.program import BuildEnvironment, make_program
from waveport.process import run_limited
from waveport.vendors import hipnames

PACKAGE = Path(__file__).parent

_TABLES = ("hipnames.tsv", "macros.py", "ptx.py")
_RUNTIME_FLAGS = (
    "-std=c++17",
    "-O2",
    "-fno-exceptions",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-U_FORTIFY_SOURCE",
)
# The prelude already holds what these declare.
_EMPTY_HEADERS = """
    hip/device_functions.h hip/driver_types.h hip/hip_common.h hip/hip_ext.h
    hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h hip/hip_version.h
    hip/library_types.h hip/math_functions.h cooperative_groups/reduce.h
    cooperative_groups/scan.h builtin_types.h cuda_device_runtime_api.h device_atomic_functions.h
    device_functions.h math_functions.h vector_functions.h
    """.split()  # noqa: SIM905


def identity() -> str:
    """Changes whenever the same source could build into another program."""
    return _identity(find_gxx())


@cache
def _identity(gxx: str | None) -> str:
    digest = hashlib.sha256()
    files = [path for path in PACKAGE.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    for path in (*sorted(files), *(PACKAGE.parent / "vendors" / name for name in _TABLES)):
        digest.update(path.read_bytes())
    digest.update(os.fsencode(cccl_folder() or ""))
    if gxx:
        version = subprocess.run([gxx, "-v"], capture_output=True, check=False)
        digest.update(version.stderr)
    return digest.hexdigest()[:24]


@dataclass(frozen=True)
class BuiltRuntime:
    folder: Path
    gpu: Gpu
    portable_switch: bool
    shared: bool = False  # for shared libraries

    @property
    def code_flags(self) -> tuple[str, ...]:
        # nvcc and clang look names up in templates later than g++ does.
        return ("-fPIC", "-fpermissive") if self.shared else ()

    @property
    def runtime(self) -> Path:
        if self.shared:
            return self.folder / "shared-runtime.o"
        return self.folder / ("portable-runtime.o" if self.portable_switch else "runtime.o")

    @property
    def prelude(self) -> Path:
        vendor, kind = "amd" if self.gpu.target else "nvidia", "-shared" if self.shared else ""
        return self.folder / f"prelude{self.gpu.wave}-{vendor}{kind}.h"

    @property
    def flags(self) -> list[str]:
        folders = (self.folder / "include", self.folder / "forwarding", cccl_folder())
        includes = [f"-isystem{folder}" for folder in folders if folder]
        vendor = ["-DWAVEPORT_AMD"] if self.gpu.target else []
        width = f"-DWAVEPORT_EMULATOR={self.gpu.wave}"
        return [*KERNEL_FLAGS, *self.code_flags, width, *vendor, *includes]

    def environment(self, compiler: Compiler, scratch: Path) -> BuildEnvironment:
        flags = (*self.flags, "-fpch-preprocess", "-include", os.fspath(self.prelude))
        return BuildEnvironment(compiler, flags, self.runtime, scratch, self.code_flags)


def install(
    compiler: Compiler, cache: Path, gpu: Gpu, *, portable_switch: bool, shared: bool = False
) -> BuiltRuntime:
    folder = cache.absolute() / f"emulator-{identity()}"
    installation = BuiltRuntime(folder, gpu, portable_switch, shared)
    folder.mkdir(parents=True, exist_ok=True)
    steps = {
        "headers": _write_headers,
        installation.prelude.name: _precompile_prelude,
        installation.runtime.name: _compile_runtime,
        f"self-test-{installation.runtime.stem}": _test_reconvergence,
    }
    for name, step in steps.items():
        # A lock for each step lets the builds of the two widths share the work.
        with (folder / f"{name}.done").open("ab+") as mark:
            fcntl.flock(mark, fcntl.LOCK_EX)
            if not os.fstat(mark.fileno()).st_size:
                step(compiler, installation)
                mark.write(b"done\n")
    return installation


def _write_headers(_: Compiler, installation: BuiltRuntime) -> None:
    include = installation.folder / "include"
    shutil.copytree(PACKAGE / "include", include, dirs_exist_ok=True)
    for name in _EMPTY_HEADERS:
        (include / name).parent.mkdir(parents=True, exist_ok=True)
        (include / name).write_text(f"// {name} is part of the prelude.\n")
    for name, content in library_headers():
        (include / name).parent.mkdir(parents=True, exist_ok=True)
        (include / name).write_bytes(os.fsencode(content))
    hipnames.write_forwarding_headers(installation.folder / "forwarding")


def _precompile_prelude(compiler: Compiler, installation: BuiltRuntime) -> None:
    installation.prelude.write_text("#include <waveport/prelude.h>\n")
    compiler.build_own(*installation.flags, "-x", "c++-header", installation.prelude)


def _compile_runtime(compiler: Compiler, installation: BuiltRuntime) -> None:
    switch = ["-DWAVEPORT_PORTABLE_SWITCH"] if installation.portable_switch else []
    shared = ["-fPIC", "-fno-semantic-interposition"] if installation.shared else []
    flags = [*_RUNTIME_FLAGS, *switch, *shared]
    source = PACKAGE / "runtime/runtime.cpp"
    compiler.build_own(*flags, f"-I{PACKAGE / 'include'}", "-c", source, "-o", installation.runtime)


def _test_reconvergence(compiler: Compiler, installation: BuiltRuntime) -> None:
    scratch = installation.folder / f"self-test-{installation.runtime.stem}"
    scratch.mkdir(exist_ok=True)
    program = scratch / "self-test"
    try:
        environment = installation.environment(compiler, scratch)
        dialect = dialects(installation.gpu, hip=False)[:1]
        make_program(environment, PACKAGE / "self_test.cu", program, dialects=dialect)
        finished = run_limited([os.fspath(program)], timeout=30, environment={})
    except BuildStoppedError:
        failure = "it does not build"
    else:
        if not finished.returncode:
            return
        failure = finished.output.strip() or f"status {finished.returncode}"
    raise BuildStoppedError(
        NotEmulated(f"the emulator's self-test failed with this g++: {failure}")
    )
