"""The base and the head of a change, opened for analysis."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from waveport.cpp.outline import FunctionSpan, Outline
from waveport.findings import Location, Skipped
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.review.shape import Tokens, shape, tokens
from waveport.trees.change import Change, ChangedFile
from waveport.trees.diff import FileDiff, compare_blobs, parse_patch, split_lines
from waveport.trees.tree import Tree

_UNTOUCHED = FileDiff()


class Side:
    def __init__(self, tree: Tree, policy: Policy) -> None:
        self.tree = tree
        self.project = Project(tree, policy)
        self._contents: dict[str, bytes] = {}
        self._lines: dict[str, list[str]] = {}
        self._outlines: dict[str, Outline | None] = {}
        self._functions: dict[str, dict[int, FunctionSpan]] = {}
        self._line_shapes: dict[tuple[str, int], Counter[Tokens]] = {}

    def load(self, paths: Collection[str]) -> None:
        """Reads in one batch. A file that cannot be read counts as empty; the scan names it."""
        if missing := [path for path in paths if path not in self._contents]:
            for path, content in self.tree.read(missing).items():
                self._contents[path] = b"" if isinstance(content, Skipped) else content

    def content(self, path: str) -> bytes:
        self.load([path])
        return self._contents[path]

    def lines(self, path: str, first: int, last: int) -> list[str]:
        if path not in self._lines:
            lines = split_lines(self.content(path))
            self._lines[path] = [line.decode("latin-1") for line in lines]
        return self._lines[path][max(first, 1) - 1 : last]

    def outline(self, path: str) -> Outline | None:
        if path not in self._outlines:
            outline = self.project.outline(path)
            self._outlines[path] = None if isinstance(outline, Skipped) else outline
        return self._outlines[path]

    def includers(self, headers: Collection[str]) -> list[str]:
        """The GPU files that reach one of `headers`, the nearest first."""
        return self.project.includers(headers, len(self.tree.paths()))[0] if headers else []

    def reached_by(self, paths: list[str]) -> set[str]:
        """These files, and all that they include."""
        files, seen, level = self.project.files, set(paths), paths
        while level:
            files.load(level)
            level = sorted({header for path in level for header in files.included_by(path)} - seen)
            seen.update(level)
        return seen

    def ignores(self, rule: str, at: Location) -> bool:
        return self.project.files.directives(at.path).file.silences(rule, at)

    def live_lines(self, path: str) -> Iterator[tuple[int, str, bytes]]:
        """Each line's number, what an AMD build sees of it, and the line as written."""
        outline = self.outline(path)
        start = 0
        for number, line in enumerate(self.content(path).split(b"\n"), 1):
            yield number, outline.code[start : start + len(line)] if outline else "", line
            start += len(line) + 1

    def function_at(self, path: str, line: int) -> FunctionSpan | None:
        if path not in self._functions:
            outline = self.outline(path)
            self._functions[path] = {
                number: function
                for function in (outline.functions if outline else ())
                for number in range(function.line, function.end_line + 1)
            }
        return self._functions[path].get(line)

    def surroundings(self, location: Location) -> Counter[Tokens]:
        """The shapes of the lines of the function around a place, or of the place alone."""
        around = self.function_at(location.path, location.line) or location
        key = location.path, around.line
        if key not in self._line_shapes:
            lines = map(tokens, self.lines(location.path, around.line, around.end_line))
            self._line_shapes[key] = Counter(shape(line) for line in lines if len(line) > 1)
        return self._line_shapes[key]


class Sides:
    def __init__(self, change: Change, policy: Policy) -> None:
        self.change = change
        self.base = Side(change.base, policy)
        self.head = Side(change.head, policy)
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
            self.base.content(file.base_path) if file.base_path else b"",
            self.head.content(file.head_path) if file.head_path else b"",
        )
        return replace(diff, hunks=()) if self.change.comments_need_patch else diff
