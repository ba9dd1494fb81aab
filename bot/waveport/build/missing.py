"""What this machine lacks for a source, as opposed to what AMD lacks."""

from waveport.build.inventory import GET_PYTHON_HEADERS, GET_TORCH
from waveport.build.toolchain import INSTALL, HipCompiler
from waveport.results import Missing
from waveport.vendors.headers import is_nvidia_header, is_rocm_header
from waveport.vendors.rocm_packages import package_of_header

NO_TORCH = Missing(what="PyTorch", command=GET_TORCH)


def no_compiler() -> Missing:
    return Missing(what="a HIP compiler", command=INSTALL)


def no_target(compiler: HipCompiler, target: str) -> Missing:
    return Missing(what=f"a compiler for {target}", command=compiler.command_to_replace)


def absent_library(header: str, compiler: HipCompiler) -> Missing | None:
    """The library of ROCm that has `header`, if it is not installed."""
    package = package_of_header(header)
    is_vendors = is_rocm_header(header) or is_nvidia_header(header)
    if package and is_vendors and not compiler.has(package):
        return Missing(what=package.name, command=compiler.command_to_get(package))
    return None


def absent_header(header: str, compiler: HipCompiler, *, untranslated: bool) -> Missing | None:
    """What the compiler lacked when it did not find `header`. None if no AMD machine has it.

    `untranslated` says that the project's real build does not rename the include either.
    """
    is_nvidias = is_nvidia_header(header) and not header.startswith("thrust/")
    if is_nvidias and untranslated:
        return None
    if library := absent_library(header, compiler):
        return library
    if header == "Python.h":
        return Missing(what="Python's headers", command=GET_PYTHON_HEADERS)
    if is_nvidia_header(header):
        return None
    return Missing(what=f"the header {header}")
