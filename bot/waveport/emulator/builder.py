"""From a source with a main function to a program that runs its kernels on the CPU."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from waveport.emulator.compiler import Compiler, find_gxx
from waveport.emulator.dialect import dialects
from waveport.emulator.gpu import Gpu
from waveport.emulator.installation import install
from waveport.emulator.outcome import BuildFailed, BuildStoppedError, Built, NotEmulated
from waveport.emulator.program import make_program


def build(
    source: Path,
    output: Path,
    *,
    gpu: Gpu,
    cache: Path,
    includes: Sequence[Path] = (),
    guessed: Sequence[Path] = (),
    defines: Mapping[str, str | None] = MappingProxyType({}),
    hip: bool = False,
    timeout: float = 300,
    portable_switch: bool = False,
) -> Built | BuildFailed | NotEmulated:
    """`hip` says that the code is HIP. `portable_switch` is the only kind away from x86-64.

    `guessed` are include folders that must hide no header of the system.
    """
    if not (gxx := find_gxx()):
        return NotEmulated("the emulator needs g++, and there is none on PATH")
    compiler = Compiler(gxx, time.monotonic() + timeout)
    try:
        installation = install(compiler, cache, gpu, portable_switch=portable_switch)
        with tempfile.TemporaryDirectory(prefix="waveport-emulator-") as scratch:
            return make_program(
                installation.environment(compiler, Path(scratch)),
                source,
                output,
                includes=includes,
                guessed=guessed,
                defines=defines,
                dialects=dialects(gpu, hip=hip),
            )
    except BuildStoppedError as stopped:
        outcome = stopped.outcome
    if hip and not gpu.target and isinstance(outcome, BuildFailed) and "#error" in outcome.output:
        return NotEmulated("wave 32 takes the NVIDIA branches, and they end in an #error")
    return outcome
