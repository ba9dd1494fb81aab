"""Where ROCm lies on this machine."""

import os
import shutil
from pathlib import Path

HIP_HEADER = "include/hip/hip_runtime.h"
_USUAL_ROOTS = (Path("/opt/rocm"), Path("/usr"))  # AMD's packages, then a distribution's


def rocm_root() -> Path:
    """ROCM_PATH, else the installation that HIPCXX or hipcc lies in, else a usual one."""
    if named := os.environ.get("ROCM_PATH"):
        return Path(named)
    programs = filter(None, map(shutil.which, (os.environ.get("HIPCXX", ""), "hipcc")))
    around = (folder for program in programs for folder in Path(program).resolve().parents)
    roots = (*(folder for folder in around if folder not in _USUAL_ROOTS[1:]), *_USUAL_ROOTS)
    return next((root for root in roots if (root / HIP_HEADER).is_file()), _USUAL_ROOTS[0])


def rocm_tool(name: str) -> str | None:
    """ROCm's installer leaves its programs off PATH."""
    return shutil.which(name) or shutil.which(name, path=rocm_root() / "bin")
