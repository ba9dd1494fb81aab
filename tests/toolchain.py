"""Real compilers for the tests. `.ci/install-toolchain` installs them."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from waveport.build.compiling import Compiling
from waveport.build.invocation import Invocation, Planner
from waveport.build.toolchain import ToolchainError, find_cuda_compiler, find_hip_compiler
from waveport.vendors.targets import TARGETS

CACHE = Path(os.environ.get("WAVEPORT_TEST_CACHE") or Path(__file__).parents[1] / ".cache")
INSTALLED = CACHE.absolute() / "toolchain"
ROCM = INSTALLED / "waveport/rocm"


def hip_compiler():
    """What `waveport toolchain install` made for the tests, else the machine's own; else skips."""
    return _found(find_hip_compiler, ROCM if ROCM.exists() else None)


def cuda_compiler():
    pinned = INSTALLED / "cuda" if (INSTALLED / "cuda.pins").exists() else None
    return _found(find_cuda_compiler, pinned)


def compile_for_amd(path, target="gfx942", flags=()):
    """The compiler's errors, or "" if device code was generated. A syntax check misses some."""
    compiler, path, cache = hip_compiler(), Path(path).resolve(), CACHE.resolve() / "builds"
    others = [flag.partition("=")[2] for flag in flags if flag.startswith("--offload-arch=")]
    flags = ("-O1", *(flag for flag in flags if not flag.startswith("--offload-arch=")))
    said = []
    with tempfile.TemporaryDirectory() as scratch:
        compiling = Compiling(compiler, cache, Path(scratch), 300)
        for name in (target, *others):
            call = Invocation(path.name, TARGETS[name], path.parent, path.parent, (), flags, None)
            if path.suffix.lower() != ".hip":
                call = Planner(compiler, cache).with_cuda_names(call)
            outcome = compiling.best_of([call], host=False)
            said += filter(None, [outcome.trouble])
            for error in outcome.errors:
                places = "".join(f"{file}:{line}: " for file, line in error.trail)
                said.append(f"{places}error: {error.message}")
    return "\n".join(said)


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
