"""Translates an extension with the table of the installed torch, so no name more than it would.

The tool itself writes new files and shifts their lines. Here each line stays where it is.
"""

import json
import posixpath
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from waveport.build.pytorch.installation import Torch
from waveport.cache import digest, provide_folder
from waveport.lazy import lazy
from waveport.process import run_limited, scrubbed_environment
from waveport.vendors.headers import MATH_TRANSLATED_SUFFIXES

# What torch's BuildExtension adds for ROCm.
_MACROS = """USE_ROCM=1 HIPBLAS_V2 CUDA_HAS_FP16=1 __HIP_NO_HALF_OPERATORS__=1
    __HIP_NO_HALF_CONVERSIONS__=1 HIP_ENABLE_WARP_SYNC_BUILTINS=1 TORCH_API_INCLUDE_EXTENSION_H
    TORCH_EXTENSION_NAME=extension"""
_TRANSLATED = (".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".in", ".hpp", ".hip")
_OF_ATEN = re.compile(r"""(?<=#include ["<])(?:ATen/(?:native/(?:\w+/)?)?cuda|THC)/[^">\n]+""")
_CHILD = Path(__file__).with_name("hipify_child.py")


class HipifyError(Exception):
    """Torch's translator did not run."""


@dataclass(frozen=True)
class Hipify:
    torch: Torch
    folder: Path  # holds the table, and the headers that only a ROCm wheel has

    @classmethod
    def of(cls, torch: Torch, cache: Path) -> "Hipify":
        """Raises `HipifyError`."""

        def fill(folder: Path) -> None:
            command = [sys.executable, "-I", "-B", str(_CHILD), str(torch.root), str(folder)]
            command += ["--table-only"] * torch.is_rocm
            done = run_limited(command, timeout=600, environment=scrubbed_environment())
            if done.returncode:
                said = done.output.strip().rpartition("\n")[2]
                raise HipifyError(f"The hipify of PyTorch {torch.version} failed: {said}")

        name = f"torch-{digest([torch.identity, _CHILD.read_bytes()])[:16]}"
        return cls(torch, provide_folder(cache / name, fill))

    @property
    def folders(self) -> list[str]:
        folders = (self.folder / "include", *self.torch.include_folders)
        return [word for folder in folders for word in ("-isystem", str(folder))]

    def flags_around(self, project_flags: Iterable[str]) -> list[str]:
        standard = f"-std={self.torch.standard}"

        def stays(flag: str) -> bool:
            if re.fullmatch(r"-std=(c|gnu)\+\+\d\d", flag):  # torch's headers need their own
                return flag[-2:] > standard[-2:]
            # As `__CUDACC__`, which the scanner sees because it reads the text before renaming.
            return (
                not flag.startswith("-D") or flag[2:].partition("=")[0] not in self._table["names"]
            )

        return [standard, *(f"-D{m}" for m in _MACROS.split()), *filter(stays, project_flags)]

    def header(self, name: str) -> str:
        """What an include of `name` becomes."""
        return self._translated(f"#include <{name}>\n").removeprefix("#include <").rstrip(">\n")

    def translate(self, path: str, content: bytes) -> bytes:
        if not path.lower().endswith(_TRANSLATED):
            return content
        text = self._translated(f" {content.decode('latin-1')} ")[1:-1]
        if path.endswith(MATH_TRANSLATED_SUFFIXES):
            for old, new in self._table["calls"].items():
                text = text.replace(f"{old}(", f"{new}(")
        return text.encode("latin-1")

    def _translated(self, text: str) -> str:
        names = self._table["names"]
        text = self._pattern.sub(lambda found: names[found[0]], text)
        return _OF_ATEN.sub(lambda found: _renamed_header(found[0]), text)

    @lazy
    def _table(self) -> dict[str, dict[str, str]]:
        return dict(json.loads((self.folder / "table.json").read_bytes()))

    @lazy
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(str(self._table["pattern"]))


def _renamed_header(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return stem.replace("cuda", "hip").replace("CUDA", "HIP").replace("THC", "THH") + suffix
