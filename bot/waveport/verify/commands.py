"""The line that builds a ported project for AMD, with the toolchain of this machine."""

from collections.abc import Sequence

from waveport.build.pytorch.installation import find_torch
from waveport.verify.compilers import hip_compiler
from waveport.verify.project_build import BuildCommand, ProjectBuild
from waveport.verify.rocm_layout import rocm_of


def build_command(builds: Sequence[ProjectBuild], targets: Sequence[str]) -> BuildCommand:
    compiler = hip_compiler()
    rocm = rocm_of(compiler) if compiler else None
    lacks = "" if rocm else "ROCm"
    if any(build.system == "setup.py" for build in builds):
        torch = find_torch()
        lacks = lacks if torch and torch.is_rocm else "a PyTorch for ROCm"
    return BuildCommand(" && ".join(build.for_amd(rocm, targets) for build in builds), lacks)
