"""The one door through which the analysis sees files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from waveport.findings import Skipped

MAX_FILE_BYTES = 2 * 1024 * 1024
TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"


class Tree(Protocol):
    """A folder, a git commit or a GitHub commit. Paths are POSIX and relative to its root."""

    def paths(self) -> Collection[str]:
        """Every regular file."""

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        """Reads a batch. A path that is absent, unreadable or too large maps to the reason."""


@dataclass(frozen=True)
class MemoryTree:
    files: Mapping[str, bytes]

    def paths(self) -> Collection[str]:
        return self.files.keys()

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        return {path: self._read(path) for path in paths}

    def _read(self, path: str) -> bytes | Skipped:
        content = self.files.get(path)
        if content is None:
            return Skipped(path, "no such file")
        return content if len(content) <= MAX_FILE_BYTES else Skipped(path, TOO_LARGE)
