"""Make and CMake expect ROCm as AMD lays it out. A bare clang gets that layout in the cache."""

import shlex
import tempfile
from importlib.resources import files
from pathlib import Path

from waveport.build.toolchain import HipCompiler
from waveport.cache import cache_folder, digest, provide_folder
from waveport.verify.project_build import Rocm


def rocm_of(compiler: HipCompiler) -> Rocm:
    if (hipcc := compiler.rocm / "bin/hipcc").is_file():
        return Rocm(compiler.rocm, hipcc, compiler.program)
    name = digest((compiler.program, compiler.rocm, compiler.bitcode))[:16]
    root = cache_folder(Path(tempfile.gettempdir())) / f"rocm-layout-{name}"
    provide_folder(root, lambda draft: _lay_out(draft, root, compiler))
    return Rocm(root, root / "bin/hipcc", root / "llvm/bin/clang++")


def _lay_out(draft: Path, root: Path, compiler: HipCompiler) -> None:
    runtimes = (
        each
        for folder in ("lib", "lib64", "lib/*")
        for each in compiler.rocm.glob(f"{folder}/libamdhip64.so")
    )
    runtime = next(runtimes, compiler.rocm / "lib/libamdhip64.so")
    bitcode = compiler.bitcode or compiler.rocm / "amdgcn/bitcode"
    words = [str(compiler.program), "-Wno-unused-command-line-argument", f"--rocm-path={root}"]
    words += f"--rocm-device-lib-path={bitcode}", "-idirafter", str(root / "include")
    words += f"-L{runtime.parent}", f"-Wl,-rpath,{runtime.parent}"
    templates = files("waveport.build.install") / "files"
    release = ".".join(map(str, compiler.release or ()))
    for place, text in {
        "llvm/bin/clang++": _wrapper(words),
        "bin/hipcc": (templates / "hipcc").read_text().replace("@RELEASE@", release),
        "lib/cmake/hip-lang/hip-lang-config.cmake": (
            templates / "hip-lang-config.cmake"
        ).read_text(),
    }.items():
        (draft / place).parent.mkdir(parents=True, exist_ok=True)
        (draft / place).write_text(text)
        (draft / place).chmod(0o755)
    for name in ("include", "share"):
        (draft / name).symlink_to(compiler.rocm / name)
    for library in runtime.parent.glob("lib*.so*") if compiler.rocm != Path("/usr") else [runtime]:
        if library.name.startswith(("libamd", "libhip", "libhsa", "libroc", "librccl")):
            (draft / "lib" / library.name).symlink_to(library)


def _wrapper(words: list[str]) -> str:
    return f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
