"""Preprocessed C++: whose each line is, where its brackets close, and how it is declared."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import inf
from pathlib import Path

from waveport.cpp.brackets import Brackets
from waveport.cpp.directives import Directives
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.outline import Function, PreprocessedFile
from waveport.cpp.text import SourceFile, blank, mask
from waveport.emulator.outcome import BuildStoppedError, NotEmulated

REFUSAL_MARK = "<waveport refusal>"  # shows that a built program holds one

_MARKER = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)"([ \d]*)$', re.MULTILINE)
_DIRECTIVE = re.compile(r"^#.*", re.MULTILINE)
_WARP_BARRIER = re.compile(r"__syncwarp|wave_barrier|(?i:tile|warp)\w*\.sync\s*\(")


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str


class Text:
    """Bytes are read as Latin-1, so that an offset in a line is g++'s column."""

    def __init__(self, content: str) -> None:
        self.content = content

    @classmethod
    def read(cls, path: Path) -> "Text":
        return cls(path.read_bytes().decode("latin-1"))

    def write(self, path: Path) -> None:
        path.write_bytes(self.content.encode("latin-1"))

    @cached_property
    def code(self) -> str:
        """The same offsets, with system headers and directives blanked and literals emptied."""
        pieces = []
        ends = [marker.start() for marker in self._markers[1:]] + [len(self.content)]
        for marker, end in zip(self._markers, ends, strict=True):
            piece = self.content[marker.start() : end]
            if "3" in marker[3]:
                pieces.append(" " * len(piece))
            else:
                pieces.append(mask(_DIRECTIVE.sub(lambda line: blank(line[0]), piece)))
        return "".join(pieces)

    @property
    def files(self) -> list[Path]:
        """The project's own files that were read."""
        entered = (marker for marker in self._markers if marker[3].strip() == "1")
        return list(dict.fromkeys(_path(marker) for marker in entered))

    @property
    def own_names(self) -> set[Path]:
        """Every file that a line of the project is said to be in."""
        return {_path(marker) for marker in self._markers if "3" not in marker[3]}

    def notes(self, fact: str) -> bool:
        """Whether epilogue.h, which sees the source's macros, states it."""
        return f"__waveport_{fact}" in self.content[-2000:]

    @cached_property
    def has_warp_barrier(self) -> bool:
        """In any branch, and so for either vendor."""
        sources = (path.read_bytes().decode("latin-1") for path in self.files if path.is_file())
        return any(
            _WARP_BARRIER.search(mask(each)) for each in sources if _WARP_BARRIER.search(each)
        )

    def place(self, offset: int) -> tuple[Path, int]:
        marker = self._markers[bisect_right(self._markers, offset, key=re.Match.start) - 1]
        return _path(marker), int(marker[1]) + self.content.count("\n", marker.end(), offset) - 1

    def place_of_line(self, number: int) -> tuple[Path, int]:
        """For a line of this text itself, counted from 1."""
        return self.place(self.line_starts[number - 1])

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.content.split("\n"))]

    def refusal(self, offset: int, what: str, *, is_mistake: bool = False) -> str:
        """An expression that ends the run as not emulated, or as code that does not build."""
        path, line = self.place(offset)
        said = json.dumps(f"{REFUSAL_MARK}{path.name}:{line}: {what}")
        stop = "not_built" if is_mistake else "not_emulated"
        return f"::waveport::{stop}({said} + {len(REFUSAL_MARK)})"

    def with_own(self, folders: Sequence[Path]) -> "Text":
        """g++ takes what it finds through -idirafter for the system's. These are the project's."""
        starts = tuple(f"{folder.absolute()}/" for folder in folders)

        def adopted(marker: re.Match[str]) -> str:
            is_own = "3" in marker[3] and str(_path(marker)).startswith(starts)
            return marker[0].removesuffix(" 4").removesuffix(" 3") if is_own else marker[0]

        return Text(_MARKER.sub(adopted, self.content)) if folders else self

    def without_markers(self) -> "Text":
        """g++ then reports places in this text, and not in the user's files."""
        return Text(_MARKER.sub(lambda marker: " " * len(marker[0]), self.content))

    def partner(self, bracket: int) -> int:
        return self._brackets.partner(bracket)

    def scope_of(self, offset: int) -> int:
        """Where the innermost bracket around `offset` opens, or 0."""
        return next(self._brackets.around(offset), 0)

    def edited(self, edits: Iterable[Splice]) -> "Text":
        """Every line keeps its number. An edit inside another is dropped."""
        pieces, done = [], 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            if edit.start < done:
                continue
            lines = self.content[edit.start : edit.end].split("\n")[1:]
            breaks = "".join("\n" + (line if _MARKER.match(line) else "") for line in lines)
            pieces += [self.content[done : edit.start], edit.text, breaks]
            done = edit.end
        return Text("".join(pieces) + self.content[done:])

    def flat(self, start: int, end: int) -> str:
        """A stretch on one line, for use elsewhere."""
        return flattened(self.content[start:end])

    @cached_property
    def view(self) -> PreprocessedFile:
        """As the front end reads it, with CUDA's words back in the place of our marks."""
        code = self.code.replace("__waveport_bounds", "__launch_bounds__")
        code = code.replace("__waveport_shared", "__shared__".ljust(len("__waveport_shared")))
        code = code.replace("__typeof__", "decltype".ljust(len("__typeof__")))
        file = SourceFile("", code.encode("latin-1"), longest_line=len(code) + 1)
        try:
            return PreprocessedFile(Directives(file), (), Deadline(inf))
        except UnanalysableError as error:
            raise BuildStoppedError(NotEmulated(f"its source cannot be read: {error}")) from None

    def function_at(self, offset: int) -> Function | None:
        return self.view.function_at(offset)

    @cached_property
    def _markers(self) -> list[re.Match[str]]:
        return list(_MARKER.finditer(self.content))

    @cached_property
    def _brackets(self) -> Brackets:
        return Brackets(self.code)


def new_body(function: Function, statements: str = "") -> Splice:
    return Splice(function.body.start + 1, function.body.end - 1, statements)


def flattened(code: str) -> str:
    return " ".join(_DIRECTIVE.sub("", code).split("\n"))


def _path(marker: re.Match[str]) -> Path:
    name = re.sub(r"\\(.)", r"\1", marker[2])
    return Path(os.fsdecode(name.encode("latin-1")))
