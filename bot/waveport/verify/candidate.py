"""An edit that asks to pass the gate, and copies of the project with and without it."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from waveport.verify.project_build import ProjectBuild

if TYPE_CHECKING:
    from waveport.runner.declared import Command


@dataclass(frozen=True)
class Candidate:
    edits: Mapping[str, bytes]  # by path in the base's tree
    sources: Sequence[str]  # what a compiler is given, to see the edits
    originals: Mapping[str, str] = field(default_factory=dict)  # a moved source's path in the base
    builds: Sequence[ProjectBuild] = ()
    needs_no_translator: bool = False  # unless PyTorch builds it
    commands: Sequence["Command"] = ()  # the tests that waveport.toml has the emulator run

    def original(self, source: str) -> str:
        return self.originals.get(source, source)


@contextmanager
def copy_of(top: Path, paths: Iterable[str], edits: Mapping[str, bytes]) -> Iterator[Path]:
    """A folder with these files of `top`, and then the edits. A build may change it."""
    paths = list(paths)
    depth = max((path.split("/").count("..") for path in (*paths, *edits)), default=0)
    with tempfile.TemporaryDirectory(prefix="waveport-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve().joinpath(*["outer"] * depth, top.name or "project")
        copy.mkdir(parents=True)
        for path in (*paths, *edits):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
        for path in paths:
            with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
                shutil.copy(top / path, copy / path)  # a link becomes a file, so none leads back
        for path, content in edits.items():
            (copy / path).unlink(missing_ok=True)
            (copy / path).write_bytes(content)
        yield copy
