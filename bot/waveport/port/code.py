"""The part of one file that a port may edit."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from waveport.cpp.brackets import Brackets, closer, split_arguments
from waveport.cpp.conditions import Definition
from waveport.cpp.directives import Branch, Directives, Include
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.text import Range, SourceFile, Span, blank_ranges, words_of
from waveport.findings import Edit
from waveport.lazy import lazy
from waveport.port.rewrites import Rewrite

GUARD_PREFIX = "WAVEPORT_HAS_"

_NOT_CODE = re.compile(r"#[ \t]*(?:include|error|warning|(?:el|end)?if|else|pragma\s+message)")
_TOKENS = re.compile(r"[^\s\\]+")
_OPENING = re.compile(r"[\s\\]*\(")
_UNCLEAR = re.compile(r"__VA_ARGS__|^\s*#", re.MULTILINE)
_TEMPLATE_END = re.compile(r",[^<]*(?<!-)>\s*(?:[({*>]|::|$)")
_LONGEST_CALL = 10_000


@dataclass(eq=False)
class Code:
    directives: Directives
    off_limits: list[Range] = field(default_factory=list)  # other vendors' branches, our support
    amd_only: list[Range] = field(default_factory=list)
    includes: dict[Include, str | None] = field(default_factory=dict)  # with the project's file
    macros: list[Macro] = field(default_factory=list)
    amd_branches: list[tuple[Branch, list[Branch]]] = field(default_factory=list)  # and the rest
    guard_rewrites: list[Rewrite] = field(default_factory=list)
    hipify_rewrites: list[Rewrite] = field(default_factory=list)  # where the build translates
    support: dict[str, Span] = field(default_factory=dict)  # by the macro that guards each piece
    exports: dict[str, Definition] = field(default_factory=dict)  # macros that follow the vendor
    tested: set[str] = field(default_factory=set)  # the macros in its conditions
    cuda_guards: dict[str, Span] = field(default_factory=dict)  # of CUDA's headers, where tested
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

    @lazy
    def file_words(self) -> frozenset[str]:
        """Also those that are off limits."""
        return words_of(self.file.masked)

    @lazy
    def is_hip(self) -> bool:
        names = (include.name for include in self.includes)
        return self.path.lower().endswith(".hip") or any(name[:4] == "hip/" for name in names)

    @lazy
    def needs_gpu_compiler(self) -> bool:
        """Whether no host compiler can read it."""
        has_kernel_code = "threadIdx" in self.words or "<<<" in self.text
        suffix = self.path.lower().rpartition(".")[2]
        return suffix in ("cu", "hip") or (suffix == "cuh" and has_kernel_code)

    def is_amd_only(self, offset: int) -> bool:
        """Whether NVIDIA's build cannot reach this place."""
        return any(start <= offset < end for start, end in self.amd_only)

    @lazy
    def view(self) -> PreprocessedFile | None:
        """Its functions and declarations, in every branch that AMD may take."""
        with suppress(UnanalysableError, RecursionError):
            return PreprocessedFile(self.directives, tuple(self.off_limits), Deadline())
        return None

    def defines(self, function: str) -> bool:
        return self.view is not None and function in self.view.functions_by_name

    def span(self, start: int, end: int) -> Span:
        return Span(self.file, start, end)

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Span]]:
        for match in pattern.finditer(self.text):
            yield match, self.span(*match.span())

    def spellings(self, words: Collection[str]) -> Iterator[tuple[str, Span]]:
        """Each place where one of `words` stands whole, in order."""
        present = self.words.intersection(words)
        initials = "".join(sorted({word[0] for word in present}))
        for match in _words_from(initials).finditer(self.text) if present else ():
            if match[0] in present:
                yield match[0], self.span(*match.span())

    def before(self, offset: int) -> str:
        """The code just before `offset`, without the space at its end."""
        return self.text[max(0, offset - 200) : offset].rstrip(" \t\r\n\\")

    def after(self, offset: int) -> str:
        return self.text[offset : offset + 200].lstrip(" \t\r\n\\")

    def since_last_definition(self, offset: int) -> str:
        """At least the function that holds `offset`, up to there, unless it is very long."""
        start = max(0, offset - _LONGEST_CALL)
        return self.text[max(start, self.text.rfind("\n}", start, offset)) : offset]

    @lazy
    def braces(self) -> Brackets:
        return Brackets(self.text, "{}")

    def arguments(self, name: Span) -> tuple[Span, ...] | None:
        """None where `name` is not called, or a macro or directive hides them."""
        opening = _OPENING.match(self.text, name.end)
        if not opening or (
            self.is_in_directive(name) and re.search(r"(?<![\\\r])\r?\n", opening[0])
        ):
            return None
        start = opening.end()
        end = closer(self.text, start - 1, start + _LONGEST_CALL)
        listed = self.file.masked[start : end or start].replace("\\", " ")
        parts = split_arguments(listed, 0, len(listed))
        if not end or _UNCLEAR.search(listed) or any(_may_be_two(listed[a:b]) for a, b in parts):
            return None
        return tuple(self.span(start + first, start + last) for first, last in parts)

    def is_in_directive(self, span: Span) -> bool:
        ranges = self.directives.ranges
        before = bisect_right(ranges, span.start, key=lambda found: found[0])
        return bool(before) and span.start < ranges[before - 1][1]

    def carries(self, piece: str) -> bool:
        return GUARD_PREFIX + piece in self.support

    @lazy
    def _uses_crlf(self) -> bool:
        return 2 * self.file.text.count("\r\n") > self.file.text.count("\n")

    def inserting(self, offset: int, text: str) -> Edit:
        """With the file's own line ends."""
        lines = text.replace("\n", "\r\n") if self._uses_crlf else text
        return Edit(self.path, offset, offset, lines)

    def replacing(self, start: int, end: int, text: str = "") -> list[Edit]:
        """Puts `text` in place of the code there. Comments and line ends inside it stay."""
        written = self.file.text[start:end]
        if written == self.file.masked[start:end] and "\n" not in written:
            return [Edit(self.path, start, end, text)]
        first, *rest = [found.span() for found in _TOKENS.finditer(self.text, start, end)]
        return [Edit(self.path, *first, text), *(Edit(self.path, *token, "") for token in rest)]


def _words_from(initials: str) -> re.Pattern[str]:
    """With the initials first, the search skips all other characters quickly."""
    return re.compile(rf"[{initials}](?<!\w\w)\w*", re.ASCII)


def _may_be_two(argument: str) -> bool:
    """`a<b, c` was taken for a template, though nothing shows that it is one."""
    if "<" not in argument or _TEMPLATE_END.search(argument):
        return False
    return len(split_arguments(argument, 0, len(argument), templates=False)) > 1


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
