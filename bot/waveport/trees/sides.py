"""The base and the head of a change, and what became of each file and line."""

from dataclasses import replace
from typing import Generic, TypeVar

from waveport.findings import Location, Skipped
from waveport.trees.change import Change, ChangedFile
from waveport.trees.diff import FileDiff, compare_blobs, parse_patch
from waveport.trees.tree import Tree

Opened = TypeVar("Opened")

_UNTOUCHED = FileDiff()


class Sides(Generic[Opened]):
    def __init__(self, change: Change, base: Opened, head: Opened) -> None:
        """`base` and `head` are the change's trees, as opened for whatever reads them."""
        self.change = change
        self.base = base
        self.head = head
        self._by_head = {file.head_path: file for file in change.files if file.head_path}
        self._by_base = {file.base_path: file for file in change.files if file.base_path}
        self._diffs: dict[ChangedFile, FileDiff] = {}

    def base_path(self, head_path: str) -> str | None:
        file = self._by_head.get(head_path)
        return file.base_path if file else head_path

    def head_path(self, base_path: str) -> str | None:
        file = self._by_base.get(base_path)
        return file.head_path if file else base_path

    def diff_to(self, head_path: str) -> FileDiff:
        return self.diff(self._by_head.get(head_path))

    def diff_from(self, base_path: str) -> FileDiff:
        return self.diff(self._by_base.get(base_path))

    def diff(self, file: ChangedFile | None) -> FileDiff:
        if file is None:
            return _UNTOUCHED
        if file not in self._diffs:
            self._diffs[file] = (file.patch and parse_patch(file.patch)) or self._from_blobs(file)
        return self._diffs[file]

    def changed_line(self, location: Location) -> int | None:
        """The first line of a place in the head that the change wrote."""
        added = self.diff_to(location.path).added
        lines = range(location.line, location.end_line + 1)
        return next((line for line in lines if line in added), None)

    def _from_blobs(self, file: ChangedFile) -> FileDiff:
        diff = compare_blobs(
            _content(self.change.base, file.base_path),
            _content(self.change.head, file.head_path),
        )
        return replace(diff, hunks=()) if self.change.comments_need_patch else diff


def _content(tree: Tree, path: str | None) -> bytes:
    content = tree.read([path])[path] if path else b""
    return b"" if isinstance(content, Skipped) else content
