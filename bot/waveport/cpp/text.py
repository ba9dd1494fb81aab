"""A file's text with comments and strings blanked. Offsets are those of its bytes throughout."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from waveport.cpp.limits import MAX_LINE_BYTES, UnanalysableError
from waveport.findings import Edit, Location
from waveport.lazy import lazy

_BOM = "\xef\xbb\xbf"
# Every branch starts with a literal, which lets the regex engine skip ahead quickly.
_COMMENT_OR_STRING = re.compile(
    r"""//(?:[^\n\\]++|\\\r?\n|\\)*+
      | /\*(?s:.*?)(?:\*/|\Z)
      | "(?<=R")(?P<tag>\w{0,16})\((?s:.*?)(?:\)(?P=tag)"|\Z)
      | "(?:[^"\\\n]++|\\\r?(?s:.))*+"?
      | '(?:(?<![0-9A-Fa-f]')|(?<=u8'))(?:[^'\\\n]|\\.[0-9A-Fa-f]{0,8})'""",
    re.VERBOSE,
)
_IGNORE = re.compile(r"waveport:\s*ignore(?P<file>-file)?\[(?P<rules>[^\]\n]*)\]")
_BLANK = bytes(byte if byte == 10 else 32 for byte in range(256))
_WORDS_ONLY = bytes(
    byte if byte < 128 and (chr(byte).isalnum() or byte == 95) else 32 for byte in range(256)
)

Range = tuple[int, int]


def blank(text: str) -> str:
    return text.encode("latin-1", "replace").translate(_BLANK).decode("latin-1")


def mask(text: str) -> str:
    """The text at the same offsets, with comments blanked and literals emptied: `"   "`, `'0'`."""
    return _COMMENT_OR_STRING.sub(_masked, text)


def without_comments(text: str) -> str:
    """The text at the same offsets, with comments blanked and literals kept."""
    return _COMMENT_OR_STRING.sub(lambda m: _masked(m) if m[0][0] == "/" else m[0], text)


def comments(text: str) -> list[Range]:
    return [match.span() for match in _COMMENT_OR_STRING.finditer(text) if match[0][0] == "/"]


def _masked(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] == "/":
        # A block comment inside a directive does not end it, so its line ends go too.
        return " " * len(found) if found[1] == "*" or "\n" not in found else blank(found)
    if found[0] == "'":
        return "'0'".ljust(len(found))
    return '"' + " " * (len(found) - 2) + '"' if len(found) > 1 else " "


def blank_ranges(text: str, ranges: Iterable[Range]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(ranges):
        if end > position:
            start = max(start, position)
            pieces += text[position:start], blank(text[start:end])
            position = end
    return "".join([*pieces, text[position:]])


def words_of(text: str) -> frozenset[str]:
    """The identifiers and number-like words in `text`."""
    return frozenset(text.encode("latin-1").translate(_WORDS_ONLY).decode("latin-1").split())


def occurrences(code: str, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    """Where `word` stands as a whole word."""
    while (at := code.find(word, start, end)) >= 0:
        start = at + len(word)
        neighbours = code[max(0, at - 1) : at] + code[start : start + 1]
        if not any(char.isalnum() or char == "_" for char in neighbours):
            yield at


class Ignore(NamedTuple):
    line: int
    applies_to: int | None  # a line, or None for the whole file
    rules: frozenset[str]
    text: str


class SourceFile:
    def __init__(self, path: str, content: bytes, longest_line: int = MAX_LINE_BYTES) -> None:
        if b"\0" in content:
            raise UnanalysableError("holds NUL bytes: it is binary, or UTF-16 instead of UTF-8")
        if b"\r" in content and b"\r" in content.rstrip() and b"\n" not in content.rstrip():
            raise UnanalysableError("its lines end in a bare CR; save it with LF or CRLF")
        if len(content) >= longest_line and max(map(len, content.split(b"\n"))) >= longest_line:
            raise UnanalysableError(f"has a line longer than the limit of {longest_line:,} bytes")
        self.path = path
        self.text = content.decode("latin-1")
        unmarked = "   " + self.text[3:] if self.text.startswith(_BOM) else self.text
        self.masked = mask(unmarked)

    @lazy
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, line: int) -> int:
        return self._line_starts[line - 1]

    @lazy
    def ignores(self) -> tuple[Ignore, ...]:
        """A comment that stands alone on its line applies to the next one."""
        found = []
        if "waveport:" not in self.text:
            return ()
        for start, end in comments(self.text):
            for match in _IGNORE.finditer(self.text, start, end):
                line = self.line_of(match.start())
                alone = not self.masked[self.line_start(line) : self.line_start(line + 1)].strip()
                applies_to = self.line_of(end) + 1 if alone else line
                rules = frozenset(match["rules"].replace(",", " ").split())
                found.append(Ignore(line, None if match["file"] else applies_to, rules, match[0]))
        return tuple(found)

    def silences(self, rule: str, at: Location) -> bool:
        lines = (None, *range(at.line, at.end_line + 1))
        return any((rule, line) in self._ignored for line in lines)

    @lazy
    def _ignored(self) -> set[tuple[str, int | None]]:
        return {(rule, ignore.applies_to) for ignore in self.ignores for rule in ignore.rules}

    def readable(self, start: int, end: int) -> str:
        return (
            self.text[start:end].encode("latin-1").decode(errors="replace").removeprefix("\ufeff")
        )


class Span(NamedTuple):
    file: SourceFile
    start: int
    end: int

    @property
    def code(self) -> str:
        """On one line and without comments, to quote or compare."""
        return " ".join(self.file.masked[self.start : self.end].replace("\\", " ").split())

    @property
    def line(self) -> int:
        return self.file.line_of(self.start)

    def holds(self, other: "Span") -> bool:
        return self.file is other.file and self.start <= other.start < self.end

    def replaced_by(self, text: str) -> Edit:
        return Edit(self.file.path, self.start, self.end, text)

    def followed_by(self, text: str) -> Edit:
        return Edit(self.file.path, self.end, self.end, text)

    def location(self, label: str = "") -> Location:
        file = self.file
        line, end_line = self.line, file.line_of(max(self.start, self.end - 1))
        first, last = file.line_start(line), file.line_start(end_line)
        lines = file.readable(first, file.line_start(end_line + 1) - 1)
        return Location(
            file.path,
            line,
            len(file.readable(first, self.start)) + 1,
            end_line,
            len(file.readable(last, self.end)) + 1,
            lines.replace("\r\n", "\n").removesuffix("\r"),
            label,
        )
