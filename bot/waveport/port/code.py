"""The part of one file that a port may edit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from waveport.findings import Edit
from waveport.port.rewrites import Rewrite
from waveport.source.conditions import Definition
from waveport.source.directives import Branch, Directives, Include
from waveport.source.lazy import lazy
from waveport.source.macros import Macro
from waveport.source.text import Range, SourceFile, Span, blank_ranges, words_of

_NOT_CODE = re.compile(r"#[ \t]*(?:include|error|warning|(?:el|end)?if|else|pragma\s+message)")
_TOKENS = re.compile(r"[^\s\\]+")


@dataclass(eq=False)
class Code:
    directives: Directives
    off_limits: list[Range] = field(default_factory=list)  # other vendors' branches, our support
    includes: dict[Include, str | None] = field(default_factory=dict)  # with the project's file
    macros: list[Macro] = field(default_factory=list)
    amd_branches: list[tuple[Branch, list[Branch]]] = field(default_factory=list)  # and the rest
    guard_rewrites: list[Rewrite] = field(default_factory=list)
    support: dict[str, Span] = field(default_factory=dict)  # by the macro that guards each piece
    exports: dict[str, Definition] = field(default_factory=dict)  # macros that follow the vendor
    switches: dict[str, Span] = field(default_factory=dict)  # AMD guards that the build must set

    @property
    def file(self) -> SourceFile:
        return self.directives.file

    @property
    def path(self) -> str:
        return self.file.path

    @lazy
    def text(self) -> str:
        """At the file's offsets: its code and macros, without comments and string contents."""
        masked = self.file.masked
        other = [found for found in self.directives.ranges if _NOT_CODE.match(masked, found[0])]
        return blank_ranges(masked, self.off_limits + other)

    @lazy
    def words(self) -> frozenset[str]:
        return words_of(self.text)

    def span(self, start: int, end: int) -> Span:
        return Span(self.file, start, end)

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Span]]:
        for match in pattern.finditer(self.text):
            yield match, self.span(*match.span())

    def before(self, offset: int) -> str:
        """The code just before `offset`, without the space at its end."""
        return self.text[max(0, offset - 200) : offset].rstrip(" \t\r\n\\")

    def after(self, offset: int) -> str:
        return self.text[offset : offset + 200].lstrip(" \t\r\n\\")

    def replacing(self, start: int, end: int, text: str = "") -> list[Edit]:
        """Puts `text` in place of the code there. Comments and line ends inside it stay."""
        written = self.file.text[start:end]
        if written == self.file.masked[start:end] and "\n" not in written:
            return [Edit(self.path, start, end, text)]
        first, *rest = [found.span() for found in _TOKENS.finditer(self.text, start, end)]
        return [Edit(self.path, *first, text), *(Edit(self.path, *token, "") for token in rest)]


def reached(codes: Mapping[str, Code], path: str) -> list[Code]:
    """The file at `path`, and every header that it leads to."""
    found = {path: codes[path]}
    pending = [path]
    while pending:
        for header in codes[pending.pop()].includes.values():
            if header and header not in found:
                found[header] = codes[header]
                pending.append(header)
    return list(found.values())
