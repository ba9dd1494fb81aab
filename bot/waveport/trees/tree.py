"""The one door through which the analysis sees files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from waveport.findings import Skipped

MAX_FILE_BYTES = 2 * 1024 * 1024


def too_large(limit: int) -> str:
    return f"larger than the limit of {limit // 2**20} MiB"


TOO_LARGE = too_large(MAX_FILE_BYTES)


class Tree(Protocol):
    """A folder, a git commit or a GitHub commit. Paths are POSIX and relative to its root."""

    def paths(self) -> Collection[str]:
        """Every regular file."""

    def links(self) -> Mapping[str, str]:
        """Every symbolic link, with its target as it is written."""

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        """Reads a batch. A path that is absent, unreadable or too large maps to the reason."""


@dataclass(frozen=True)
class MemoryTree:
    files: Mapping[str, bytes]

    def paths(self) -> Collection[str]:
        return self.files.keys()

    def links(self) -> Mapping[str, str]:
        return {}

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        return {path: self._read(path) for path in paths}

    def _read(self, path: str) -> bytes | Skipped:
        content = self.files.get(path)
        if content is None:
            return Skipped(path, "no such file")
        return content if len(content) <= MAX_FILE_BYTES else Skipped(path, TOO_LARGE)


@dataclass(frozen=True)
class OverlayTree:
    """A tree as it will be after some edits. None deletes a file."""

    base: Tree
    edits: Mapping[str, bytes | None]

    @cached_property
    def _written(self) -> MemoryTree:
        return MemoryTree({path: new for path, new in self.edits.items() if new is not None})

    @cached_property
    def _paths(self) -> Collection[str]:
        kept = (path for path in self.base.paths() if path not in self.edits)
        return dict.fromkeys([*kept, *self._written.paths()])

    def paths(self) -> Collection[str]:
        return self._paths

    def links(self) -> Mapping[str, str]:
        return {path: to for path, to in self.base.links().items() if path not in self.edits}

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        edited = self._written.read([path for path in paths if path in self.edits])
        others = [path for path in paths if path not in self.edits]
        return {**self.base.read(others), **edited} if others else edited


@dataclass(frozen=True)
class MountedTree:
    """A tree with others in some of its folders, as submodules are."""

    outer: Tree
    inner: Mapping[str, Tree]  # by folder

    @cached_property
    def _homes(self) -> Mapping[str, str | None]:
        held = {
            f"{folder}/{p}": folder for folder, tree in self.inner.items() for p in tree.paths()
        }
        return dict.fromkeys(self.outer.paths()) | held

    def paths(self) -> Collection[str]:
        return self._homes.keys()

    def links(self) -> Mapping[str, str]:
        found = dict(self.outer.links())
        for folder, tree in self.inner.items():
            found |= {f"{folder}/{path}": to for path, to in tree.links().items()}
        return found

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        found = dict(self.outer.read(paths))
        for folder, tree in self.inner.items():
            own = [p.removeprefix(f"{folder}/") for p in paths if self._homes.get(p) == folder]
            for name, content in tree.read(own).items():
                path = f"{folder}/{name}"
                found[path] = (
                    content if isinstance(content, bytes) else Skipped(path, content.reason)
                )
        return found
