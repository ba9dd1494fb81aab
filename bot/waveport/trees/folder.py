"""A folder on disk, as a tree."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from waveport.findings import Skipped
from waveport.trees.tree import MAX_FILE_BYTES, too_large


class FolderTree:
    """`listing` takes the place of a walk, where something better knows the files."""

    def __init__(
        self, root: Path, listing: Iterable[str] | None = None, max_bytes: int = MAX_FILE_BYTES
    ) -> None:
        self.root = root
        self._max_bytes = max_bytes
        self._paths = None if listing is None else dict.fromkeys(sorted(listing))

    def paths(self) -> Collection[str]:
        if self._paths is None:
            self._paths = dict.fromkeys(sorted(walk(self.root)))
        return self._paths

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        return {path: self._read(path) for path in paths}

    def _read(self, path: str) -> bytes | Skipped:
        file = self.root / path
        try:
            if not file.is_file():
                return Skipped(path, "no such file")
            if file.stat().st_size > self._max_bytes:
                return Skipped(path, too_large(self._max_bytes))
            return file.read_bytes()
        except OSError as error:
            return Skipped(path, f"cannot be read: {error.strerror}")


def walk(root: Path, folder: str = "") -> Iterator[str]:
    """Regular files, leaving out links, hidden folders and virtual environments."""
    pending = [f"{folder}/" if folder else ""]
    while pending:
        prefix = pending.pop()
        try:
            with os.scandir(root / prefix) as listing:
                entries = list(listing)
        except OSError:
            continue
        if prefix.rstrip("/") != folder and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield prefix + entry.name
            elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                pending.append(f"{prefix}{entry.name}/")
