"""Finds the installed PyTorch. It is never imported: only its files are read."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waveport.process import scrubbed_environment

_ASK = """\
import importlib.util, json, sysconfig
print(json.dumps([importlib.util.find_spec("torch").origin, sysconfig.get_path("include")]))
"""


@dataclass(frozen=True)
class Torch:
    root: Path  # the package's folder
    version: str
    is_rocm: bool
    python: Path  # the interpreter that has it
    python_headers: Path

    @property
    def include_folders(self) -> tuple[Path, ...]:
        headers = self.root / "include"
        return headers, headers / "torch/csrc/api/include", self.python_headers

    @property
    def standard(self) -> str:
        """The C++ that it builds extensions with."""
        with suppress(OSError):
            script = (self.root / "utils/cpp_extension.py").read_bytes()
            if named := re.findall(rb"-std=(c\+\+\d\d)", script):
                return str(max(named).decode())
        return "c++17"

    @property
    def identity(self) -> tuple[str, str, int]:
        """It differs after every new installation."""
        return str(self.root), self.version, (self.root / "version.py").stat().st_mtime_ns


def find_torch() -> Torch | None:
    """That of the Python on PATH, which would build the project, else that of our own."""
    pythons = filter(None, (shutil.which("python3"), shutil.which("python"), sys.executable))
    return next(filter(None, map(_torch_of, dict.fromkeys(pythons))), None)


def _torch_of(python: str) -> Torch | None:
    with suppress(OSError, ValueError, TypeError, subprocess.SubprocessError):
        # The working directory is on the import path, so it must not be the code under test.
        said = subprocess.run(
            [Path(python).absolute(), "-c", _ASK],
            cwd="/",
            env=scrubbed_environment(),
            capture_output=True,
            timeout=30,
        )
        origin, python_headers = map(Path, json.loads(said.stdout))
        stated = (origin.parent / "version.py").read_text()
        version = re.search(r"""^__version__ = ['"](.+)['"]""", stated, re.MULTILINE)
        is_rocm = bool(re.search(r"""^hip\b.*= ['"]""", stated, re.MULTILINE))
        if version and (origin.parent / "include/ATen").is_dir():
            return Torch(
                origin.parent, version[1], is_rocm, Path(python).absolute(), python_headers
            )
    return None
