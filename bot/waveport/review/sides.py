"""The base and the head of a change, opened for analysis."""

from collections import Counter
from collections.abc import Collection

from waveport.cpp.outline import FunctionSpan, Outline
from waveport.cpp.shape import Tokens, shape, tokens
from waveport.findings import Location, Skipped
from waveport.policy import Policy
from waveport.project.files import may_be_gpu_file
from waveport.project.project import Project
from waveport.trees.change import Change, ChangedFile
from waveport.trees.diff import split_lines
from waveport.trees.sides import Sides


class Side:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.tree = project.tree
        self._lines: dict[str, list[str]] = {}
        self._outlines: dict[str, Outline | None] = {}
        self._functions: dict[str, dict[int, FunctionSpan]] = {}
        self._line_shapes: dict[tuple[str, int], Counter[Tokens]] = {}

    def load(self, paths: Collection[str]) -> None:
        """Reads in one batch. A file that cannot be read counts as empty; the scan names it."""
        self.project.files.load(paths)

    def content(self, path: str) -> bytes:
        return self.project.files.content_or_empty(path)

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
        return self.project.gpu_files(self.project.includes.includers(sorted(headers)))

    def reached_by(self, paths: list[str]) -> set[str]:
        """These files, and all that they include."""
        return set(self.project.includes.reached_by(paths))

    def ignores(self, rule: str, at: Location) -> bool:
        return self.project.files.directives(at.path).file.silences(rule, at)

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


class ReviewSides(Sides[Side]):
    def __init__(self, change: Change, policy: Policy, later: "ReviewSides | None" = None) -> None:
        """`later` is of the change that follows this one, and has read most of its files."""
        known = later.base.project if later else None
        is_same = known and known.tree is change.head
        head = known if known and is_same else Project(change.head, policy, like=known)
        base = Project(change.base, policy, head, all(map(_leaves_the_build_alone, change.files)))
        super().__init__(change, Side(base), Side(head))


def _leaves_the_build_alone(file: ChangedFile) -> bool:
    path = file.head_path or ""
    return path == file.base_path and (may_be_gpu_file(path) or path.endswith((".md", ".rst")))
