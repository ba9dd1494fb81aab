"""clang and HIP's runtime library from conda-forge, through the machine's own conda client."""

import json
import os
import shutil
from pathlib import Path

from waveport.build.install.clients import InstallError, call

CLANG = 22
_LLVM = f"{CLANG}.1.0"
_PACKAGES = (
    *(f"{name}={_LLVM}" for name in (f"clang-{CLANG}", f"llvm-tools-{CLANG}", "lld")),
    f"llvm-openmp={_LLVM}",  # ROCm has omp.h, and many a host program includes it
    "hip-runtime-amd",
    "rocm-device-libs",
)
# Only its clang-offload-bundler is needed. Its dependencies would bring a second LLVM.
_BUNDLER = f"clang-tools={_LLVM}"
_RECORDED = (f"clang-{CLANG}", "hip-runtime-amd", "rocm-device-libs")


def find_client() -> str:
    """Raises `InstallError`."""
    names = ("micromamba", os.environ.get("MAMBA_EXE"), "mamba", "conda")
    for name in (*names, os.environ.get("CONDA_EXE")):
        if name and (program := shutil.which(name)):
            return program
    raise InstallError(
        "clang comes from conda-forge, and none of micromamba, mamba and conda is on PATH."
        " Install one of them"
    )


def create_prefix(client: str, prefix: Path, downloads: Path) -> dict[str, str]:
    """Gives the versions that came. The client holds each download against its SHA-256."""
    # With a package cache of its own, what is left out later is gone from the disk.
    environment = os.environ | {"CONDA_PKGS_DIRS": str(downloads)}
    environment["CONDA_REGISTER_ENVS"] = environment["MAMBA_REGISTER_ENVS"] = "false"
    common = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels"]
    common += ["--channel", "conda-forge"]
    call([client, "create", *common, *_PACKAGES], environment=environment)
    call([client, "install", *common, "--no-deps", _BUNDLER], environment=environment)
    records = (json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json"))
    return {each["name"]: each["version"] for each in records if each["name"] in _RECORDED}
