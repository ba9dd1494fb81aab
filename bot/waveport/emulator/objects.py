"""Objects of single sources, for a project's own build to link into programs and libraries."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from waveport.codeobject.demangle import demangled
from waveport.emulator.compiler import Compiler, find_gxx
from waveport.emulator.dialect import Macros, dialects
from waveport.emulator.gpu import Gpu
from waveport.emulator.installation import BuiltRuntime, install
from waveport.emulator.outcome import BuildFailed, BuildStoppedError, Built, NotEmulated
from waveport.emulator.program import make_program

_SECONDS = 3600


def shared_runtime(gpu: Gpu, cache: Path) -> tuple[Compiler, BuiltRuntime]:
    """The runtime that such objects need. Raises `BuildStoppedError`."""
    if not (gxx := find_gxx()):
        raise BuildStoppedError(NotEmulated("the emulator needs g++, and there is none on PATH"))
    compiler = Compiler(gxx, time.monotonic() + _SECONDS)
    return compiler, install(compiler, cache, gpu, portable_switch=False, shared=True)


def compile_object(
    source: Path,
    output: Path,
    *,
    gpu: Gpu,
    cache: Path,
    includes: Sequence[Path],
    forced_includes: Sequence[str],
    defines: Macros,
    standard: int = 17,
    first_flags: Sequence[str] = (),
    hip: bool = False,
    relocatable: bool = False,
    unit: str = "",
    kernels: Sequence[str] = (),
) -> Built | BuildFailed | NotEmulated:
    """`first_flags` come before the emulator's own, as a precompiled header must.

    With a `unit`, the object may leave out its kernels. With the symbols of some, in `kernels`, the
    result is a library of those, which has the first at least.
    """
    try:
        compiler, runtime = shared_runtime(gpu, cache)
        with tempfile.TemporaryDirectory(prefix="waveport-emulator-") as scratch:
            usual, language = runtime.environment(compiler, Path(scratch)), f"-std=gnu++{standard}"
            environment = replace(
                usual,
                flags=(*first_flags, *usual.flags, language),
                code_flags=(*usual.code_flags, language),
            )
            return make_program(
                environment,
                source,
                output,
                includes=includes,
                defines=defines,
                forced_includes=forced_includes,
                dialects=dialects(gpu, hip=hip),
                kind="kernels" if kernels else "relocatable" if relocatable else "object",
                unit=unit,
                kernels=demangled(kernels),
            )
    except BuildStoppedError as stopped:
        return stopped.outcome
