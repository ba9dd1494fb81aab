"""A folder on disk, as a tree."""

import io
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from waveport.findings import Skipped
from waveport.trees.tree import MAX_FILE_BYTES, too_large


class FolderTree:
    """`listing` takes the place of a walk, where something better knows the files and links.

    A link that is among `named` counts as the file that it leads to.
    """

    def __init__(
        self,
        root: Path,
        listing: Iterable[str] | None = None,
        max_bytes: int = MAX_FILE_BYTES,
        named: Collection[str] = (),
    ) -> None:
        self.root = root
        self._max_bytes = max_bytes
        self._listing = listing
        self._named = named

    @cached_property
    def _entries(self) -> tuple[Collection[str], Mapping[str, str]]:
        listed = sorted({*(walk(self.root) if self._listing is None else self._listing)})
        links = {path: to for path in listed if (to := _target(f"{self.root}/{path}"))}
        files = {*listed, *self._named} - (links.keys() - set(self._named))
        return dict.fromkeys(sorted(files)), {p: to for p, to in links.items() if p not in files}

    def paths(self) -> Collection[str]:
        return self._entries[0]

    def links(self) -> Mapping[str, str]:
        return self._entries[1]

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Skipped]:
        return {path: self._read(path) for path in paths}

    def _read(self, path: str) -> bytes | Skipped:
        name = f"{self.root}/{path}"  # a Path takes longer to make than a header to read
        try:
            if not os.path.isfile(name):  # noqa: PTH113
                return Skipped(path, "no such file")
            with io.FileIO(name) as file:
                is_small = os.fstat(file.fileno()).st_size <= self._max_bytes
                return file.readall() if is_small else Skipped(path, too_large(self._max_bytes))
        except OSError as error:
            return Skipped(path, f"cannot be read: {error.strerror}")


def _target(path: str) -> str | None:
    try:
        return os.readlink(path)  # noqa: PTH115
    except OSError:
        return None


def walk(
    root: Path, folder: str = "", is_needed: Callable[[str], bool] = lambda _: False
) -> Iterator[str]:
    """Regular files and links, leaving out hidden folders and virtual environments.

    A folder that cannot be read raises its OSError if it is needed.
    """
    pending = [f"{folder}/" if folder else ""]
    while pending:
        prefix = pending.pop()
        try:
            with os.scandir(root / prefix) as listing:
                entries = list(listing)
        except OSError:
            if is_needed(prefix.rstrip("/")):
                raise
            continue
        if prefix.rstrip("/") != folder and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            if entry.is_file(follow_symlinks=False) or entry.is_symlink():
                yield prefix + entry.name
            elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                pending.append(f"{prefix}{entry.name}/")
