"""The flags with which nvcc compiles one source, where no build file is run."""

from collections.abc import Iterator
from pathlib import Path

from waveport.build.pytorch.installation import find_torch
from waveport.project.compilation import Compilation
from waveport.vendors.naming import names_amd

LENIENT = ("--expt-relaxed-constexpr", "--extended-lambda", "-rdc=true", "-w")


def project_flags(compilation: Compilation, top: Path) -> Iterator[str]:
    stated = compilation.stated
    yield from (f"-I{top / f}" for f in (*stated.search_path, *compilation.guessed_folders))
    for name, value in stated.macros.items():
        if value and not names_amd(name):
            yield f"-D{name}={value}"
    yield from (flag for flag in stated.other if flag.startswith("-std=c++2"))


def torch_flags(compilation: Compilation) -> Iterator[str]:
    """Any PyTorch but ROCm's has CUDA's headers, and only one for CUDA has them configured."""
    torch = find_torch() if compilation.is_pytorch else None
    if torch and not torch.is_rocm:
        yield from (f"-I{folder}" for folder in torch.include_folders)
        yield from (f"-std={torch.standard}", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE")
        yield "-DTORCH_EXTENSION_NAME=extension"
