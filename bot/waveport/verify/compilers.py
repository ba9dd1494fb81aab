"""The compilers that are at hand."""

from contextlib import suppress

from waveport.build.toolchain import (
    CudaCompiler,
    HipCompiler,
    ToolchainError,
    find_cuda_compiler,
    find_hip_compiler,
)


def hip_compiler() -> HipCompiler | None:
    with suppress(ToolchainError):
        return find_hip_compiler()
    return None


def cuda_compiler() -> CudaCompiler | None:
    with suppress(ToolchainError):
        return find_cuda_compiler()
    return None
