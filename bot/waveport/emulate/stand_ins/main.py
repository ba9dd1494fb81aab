"""Where each program of the toolkit starts."""

import os
import sys
from pathlib import Path

from waveport.emulate.settings import NOT_EMULATED_STATUS, Settings
from waveport.emulate.stand_ins.compiling import CompileError, NotEmulatedError
from waveport.emulate.stand_ins.gpu_compiler import gpu_compiler
from waveport.emulate.stand_ins.host_compiler import host_compiler
from waveport.emulate.stand_ins.kernels import compile_kernels
from waveport.emulate.stand_ins.queries import ANSWERS

HIP_COMPILERS = ("hipcc", "amdclang++")
HOST_COMPILERS = ("g++", "c++", "gcc", "cc")
TORCH_BUILDER = "waveport-torch"
KERNEL_BUILDER = "waveport-kernels"
PROGRAMS = ("nvcc", *HIP_COMPILERS, *HOST_COMPILERS, *ANSWERS, TORCH_BUILDER, KERNEL_BUILDER)


def main() -> int:
    settings_file, name, *words = sys.argv[1:]
    settings = Settings.read(Path(settings_file))
    own = f"{settings.toolkit}/bin"
    folders = os.environ.get("PATH", "").split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(
        [settings.path, *(each for each in folders if each != own)]
    )
    try:
        return _run(settings, name, words)
    except NotEmulatedError as error:
        if name != TORCH_BUILDER:  # its caller says so, for the test that it is running
            settings.record("not-emulated", str(error))
        print(error, file=sys.stderr)
        return NOT_EMULATED_STATUS
    except (CompileError, OSError, ValueError) as error:
        if not any("CMakeFiles/cmTC_" in word for word in words):
            settings.record("build-error", str(error)[:4000])
        print(str(error).rstrip(), file=sys.stderr)
        return 1


def _run(settings: Settings, name: str, words: list[str]) -> int:
    if name in ANSWERS:
        print(ANSWERS[name](settings, words), end="" if name == "hipconfig" else "\n")
        return 0
    if name in HOST_COMPILERS:
        return host_compiler(settings, name, words)
    if name == KERNEL_BUILDER:
        compile_kernels(settings, *words)
        return 0
    if name == TORCH_BUILDER:
        from waveport.emulate.pytorch.extension import serve

        print(serve(settings, sys.stdin.read()))
        return 0
    return gpu_compiler(settings, words, hip=name in HIP_COMPILERS)
