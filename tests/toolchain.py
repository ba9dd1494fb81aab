"""Real compilers for the tests. `.ci/install-toolchain` installs them."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from waveport.build.toolchain import ToolchainError, find_cuda_compiler, find_hip_compiler

CACHE = Path(os.environ.get("WAVEPORT_TEST_CACHE") or Path(__file__).parents[1] / ".cache")
INSTALLED = CACHE.absolute() / "toolchain"


def hip_compiler():
    """The pinned one where it is installed, else the machine's own; skips if there is neither."""
    pinned = INSTALLED / "rocm" if (INSTALLED / "rocm.pins").exists() else None
    return _found(find_hip_compiler, pinned)


def installed_hip_compiler():
    """What `waveport toolchain install` made: it has hipcc, CMake files and ROCm's libraries."""
    return _found(find_hip_compiler, INSTALLED / "waveport/rocm")


def cuda_compiler():
    pinned = INSTALLED / "cuda" if (INSTALLED / "cuda.pins").exists() else None
    return _found(find_cuda_compiler, pinned)


def compile_for_amd(path, target="gfx942", flags=()):
    """The compiler's errors, or "" if device code was generated. A syntax check misses some."""
    compiler = hip_compiler()
    with tempfile.TemporaryDirectory() as scratch:
        command = compiler.command(Path(path), target, Path(scratch))
        return errors_of([*command, "--cuda-device-only", "-O1", *flags, "-c", "-o", "k"], scratch)


def compile_for_nvidia(path, target="sm_80", flags=()):
    """The compiler's errors, or "" if device code was generated."""
    command = cuda_compiler().command(Path(path), target)
    with tempfile.TemporaryDirectory() as scratch:
        return errors_of([*command, *flags, "--cubin", "-o", "k"], scratch)


def errors_of(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    if done.returncode == 0:
        return ""
    return (done.stderr + done.stdout).decode(errors="replace") or f"exit status {done.returncode}"


def _found(find, root):
    try:
        return find(root)
    except ToolchainError as error:
        pytest.skip(f"{error}, or run .ci/install-toolchain")
