"""Preprocessed C++: whose each line is, where its brackets close, and how it is declared."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_MARKER = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)"([ \d]*)$', re.MULTILINE)
_DIRECTIVE = re.compile(r"^#.*", re.MULTILINE)
_NOT_CODE = re.compile(
    r"""^\#.*
    | R"([^()\s]*)\((?s:.*?)\)\1"
    | "(?:[^"\\\n]|\\.)*"
    | (?P<number>\b\d(?:\w|'\w)*'\w+)
    | '(?:[^'\\\n]|\\.)*'""",
    re.MULTILINE | re.VERBOSE,
)
_BRACKET = re.compile(r"[(\[{}\])]")
_COMMA_OR_BRACKET = re.compile(r"[(\[{,]")
_STRUCTURE = re.compile(r"[(\[{};]")
_ATTRIBUTE = re.compile(r"\b(?:__attribute__|alignas|decltype|__waveport_bounds)\s*\(")
_NAMESPACE = re.compile(r"\bnamespace\b|\bextern\s*$")
_CLASS = re.compile(r"\b(?:struct|class|union)\b")
_ASSIGNMENT = re.compile(r"(?<![=!<>+\-*/%&|^])(?<!operator)(?<!operator )=(?!=)")


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class TopLevelDeclaration:
    """Of a namespace or class. `body` is where a function's opening brace stands."""

    start: int
    end: int
    body: int | None = None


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
        """The same offsets, with system headers, directives and literals blanked."""
        pieces = []
        ends = [marker.start() for marker in self._markers[1:]] + [len(self.content)]
        for marker, end in zip(self._markers, ends, strict=True):
            piece = self.content[marker.start() : end]
            own = "3" not in marker[3]
            pieces.append(_NOT_CODE.sub(_blank, piece) if own else " " * len(piece))
        return "".join(pieces)

    @property
    def files(self) -> list[Path]:
        """The project's own files that were read."""
        entered = (marker for marker in self._markers if marker[3].strip() == "1")
        return list(dict.fromkeys(_path(marker) for marker in entered))

    def place(self, offset: int) -> tuple[Path, int]:
        marker = self._markers[bisect_right(self._markers, offset, key=re.Match.start) - 1]
        return _path(marker), int(marker[1]) + self.content.count("\n", marker.end(), offset) - 1

    def refusal(self, offset: int, what: str) -> str:
        """An expression that ends the run as not emulated."""
        path, line = self.place(offset)
        return f"::waveport::not_emulated({json.dumps(f'{path.name}:{line}: {what}')})"

    def without_markers(self) -> "Text":
        """g++ then reports places in this text, and not in the user's files."""
        return Text(_MARKER.sub(lambda marker: " " * len(marker[0]), self.content))

    def partner(self, bracket: int) -> int:
        """Where the bracket closes or opens; the end of the text if it never does."""
        return self._partners.get(bracket, len(self.content))

    def split(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The stretches between commas that no bracket encloses."""
        at = start
        while mark := _COMMA_OR_BRACKET.search(self.code, at, end):
            if mark[0] == ",":
                yield start, mark.start()
                start = at = mark.end()
            else:
                at = self.partner(mark.start()) + 1
        yield start, end

    def scope_of(self, offset: int) -> int:
        """Where the innermost bracket around `offset` opens, or 0."""
        around = (start for start, end in self._partners.items() if start < offset < end)
        return max(around, default=0)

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
        return " ".join(_DIRECTIVE.sub("", self.content[start:end]).split("\n"))

    @cached_property
    def declarations(self) -> list[TopLevelDeclaration]:
        """A class comes after its members."""
        return list(self._declared(0, len(self.code)))

    def declaration_at(self, offset: int) -> TopLevelDeclaration | None:
        return next((each for each in self.declarations if each.start <= offset < each.end), None)

    def _declared(self, start: int, end: int) -> Iterator[TopLevelDeclaration]:
        at = start
        while mark := _STRUCTURE.search(self.code, at, end):
            at = mark.end() if mark[0] in ";}" else self.partner(mark.start()) + 1
            if mark[0] in "([":
                continue
            if mark[0] == "{":
                head = self._plain_head(start, mark.start())
                if _NAMESPACE.search(head):
                    yield from self._declared(mark.end(), at - 1)
                    start = at
                    continue
                is_function = "(" in head and not _ASSIGNMENT.search(head)
                if not is_function and _CLASS.search(head):
                    yield from self._declared(mark.end(), at - 1)
                # A constructor's `member{value}` is followed by a comma or by the body.
                if not is_function or self.code[at : at + 200].lstrip()[:1] in (",", "{"):
                    continue
            start = at - len(self.code[start:at].lstrip())
            yield TopLevelDeclaration(start, at, mark.start() if mark[0] == "{" else None)
            start = at

    def _plain_head(self, start: int, end: int) -> str:
        """What stands before a brace, without attributes, parameters and template arguments."""
        head, at = "", start
        while (opening := self.code.find("(", at, end)) >= 0:
            before = self.code[at : opening + 1].lstrip()
            head += _ATTRIBUTE.sub("", before)
            at = self.partner(opening) + 1
        head += self.code[at:end].lstrip()
        while (shorter := re.sub(r"<[^<>]*>", " ", head)) != head:
            head = shorter
        return head

    @cached_property
    def _markers(self) -> list[re.Match[str]]:
        return list(_MARKER.finditer(self.content))

    @cached_property
    def _partners(self) -> dict[int, int]:
        partners, unclosed = {}, []
        for bracket in _BRACKET.finditer(self.code):
            if bracket[0] in "([{":
                unclosed.append(bracket.start())
            elif unclosed:
                opening = unclosed.pop()
                partners[opening], partners[bracket.start()] = bracket.start(), opening
        return partners


def _blank(match: re.Match[str]) -> str:
    return match[0] if match["number"] else " " * len(match[0])


def _path(marker: re.Match[str]) -> Path:
    name = re.sub(r"\\(.)", r"\1", marker[2])
    return Path(os.fsdecode(name.encode("latin-1")))
