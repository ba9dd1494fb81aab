"""Where ROCm lies on this machine, and which release it is."""

import os
import re
import shutil
from pathlib import Path

from waveport.cache import cache_home
from waveport.vendors.macros import Release

HIP_HEADER = "include/hip/hip_runtime.h"
_USUAL_ROOTS = (Path("/opt/rocm"), Path("/usr"))  # AMD's packages, then a distribution's


def installed_root() -> Path:
    """Where `waveport toolchain install` puts its ROCm. It exists only once it is whole."""
    return cache_home() / "rocm"


def rocm_root() -> Path:
    """ROCM_PATH, else the installation around HIPCXX or hipcc, else a usual one, else our own."""
    if named := os.environ.get("ROCM_PATH"):
        return Path(named)
    programs = filter(None, map(shutil.which, (os.environ.get("HIPCXX", ""), "hipcc")))
    around = (folder for program in programs for folder in Path(program).resolve().parents)
    roots = (*(folder for folder in around if folder not in _USUAL_ROOTS[1:]), *_USUAL_ROOTS)
    found = (root for root in (*roots, installed_root()) if (root / HIP_HEADER).is_file())
    return next(found, _USUAL_ROOTS[0])


def is_our_own(root: Path) -> bool:
    """Whether `waveport toolchain install` made it."""
    return root.resolve() == installed_root().resolve()


def rocm_tool(name: str) -> str | None:
    """ROCm's installer leaves its programs off PATH."""
    return shutil.which(name) or shutil.which(name, path=rocm_root() / "bin")


def headers_release(root: Path) -> Release | None:
    """The release of HIP's headers, as they state it."""
    try:
        text = (root / "include/hip/hip_version.h").read_bytes()
    except OSError:
        return None
    major, minor = (
        re.search(rb"#define\s+HIP_VERSION_%s\s+(\d+)" % part, text)
        for part in (b"MAJOR", b"MINOR")
    )
    return (int(major[1]), int(minor[1])) if major and minor else None
