"""A project's own build, and the commands that run it for each vendor."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

AMD_FOLDER, NVIDIA_FOLDER = "build-amd", "build-nvidia"


class Rocm(NamedTuple):
    """An installation as a project's build expects one."""

    root: Path
    hipcc: Path
    clang: Path


@dataclass(frozen=True)
class BuildCommand:
    line: str
    lacks: str = ""  # what this machine needs before the line runs
    folder: str = "."  # where it starts, as the user sees it


@dataclass(frozen=True)
class ProjectBuild:
    system: Literal["make", "cmake", "setup.py"]
    path: str  # of the file that the build starts from
    option: str = ""  # what turns AMD on, as in GPU=amd
    settings: tuple[str, ...] = ()  # what either vendor needs, as in USE_CUDA=1

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path) or "."

    def for_amd(self, rocm: Rocm | None, targets: Sequence[str]) -> str:
        """A line for a shell, from the project's root. With no `rocm`, it relies on PATH."""
        if self.system == "setup.py":
            setting = shlex.quote(";".join(targets))
            return self._inside(f"PYTORCH_ROCM_ARCH={setting} python setup.py build_ext --inplace")
        if self.system == "make":
            found = [f"HIPCC={rocm.hipcc}", f"ROCM_PATH={rocm.root}"] if rocm else []
            return self._make(self.option, *found)
        found = [f"CMAKE_HIP_COMPILER={rocm.clang}", f"ROCM_PATH={rocm.root}"] if rocm else []
        return self._cmake(AMD_FOLDER, self.option, *found)

    def for_nvidia(self) -> str | None:
        """As the project built before. A Python extension needs a PyTorch for that vendor."""
        if self.system == "setup.py":
            return None
        return self._make() if self.system == "make" else self._cmake(NVIDIA_FOLDER)

    def _make(self, *words: str) -> str:
        """Both vendors' objects have the same names, so make must not trust those that it finds."""
        place = ["-C", self.folder] if self.folder != "." else []
        return shlex.join(["make", "-B", *place, *words, *self.settings])

    def _cmake(self, name: str, *settings: str) -> str:
        folder = posixpath.normpath(f"{self.folder}/{name}")
        options = (f"-D{setting}" for setting in (*settings, *self.settings))
        configure = shlex.join(["cmake", "-S", self.folder, "-B", folder, *options])
        return f"{configure} && {shlex.join(['cmake', '--build', folder])}"

    def _inside(self, command: str) -> str:
        return command if self.folder == "." else f"(cd {shlex.quote(self.folder)} && {command})"
