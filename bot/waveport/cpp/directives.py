"""A file's preprocessor directives, as a tree that is read once and walked for each build."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from waveport.cpp.conditions import Definition
from waveport.cpp.macros import Macro, Token, tokenize
from waveport.cpp.text import Range, SourceFile, Span, words_of
from waveport.lazy import lazy

_DIRECTIVE = re.compile(r"#[ \t]*(\w*)((?:[^\n\\]++|\\[ \t]*\r?\n|\\)*+)")
_DEFINITION = re.compile(r"[\s\\]*(\w+)(?:\(([^)]*)\))?", re.ASCII)
_HEADER_NAME = re.compile(r'\s*(["<])([^">\n]+)[">]')


@dataclass(frozen=True, eq=False)
class Include:
    name: str
    quoted: bool
    span: Span


@dataclass(frozen=True, eq=False)
class Undef:
    name: str
    span: Span


@dataclass(frozen=True, eq=False)
class ErrorDirective:
    span: Span


@dataclass(eq=False)
class Branch:
    keyword: str
    span: Span  # the directive
    test: Span  # what follows the keyword
    end: int = 0  # where the next directive of the chain starts
    nodes: list["Node"] = field(default_factory=list)

    @property
    def body(self) -> Span:
        return Span(self.span.file, self.span.end, self.end)

    @lazy
    def tokens(self) -> list[Token]:
        """The test as `#if` would spell it."""
        file, start, end = self.test
        tokens = tokenize(file, file.masked, start, end)
        if self.keyword == "else":
            return [Token("1", file, start)]
        if not self.keyword.endswith("def"):
            return tokens
        prefix = ["!", "defined"] if self.keyword.endswith("ndef") else ["defined"]
        return [*(Token(text, file, start) for text in prefix), *tokens[:1]]

    @property
    def bare_test(self) -> list[str]:
        """Its tokens without `defined` and brackets: `["!", "X"]` of `#if !defined(X)`."""
        return [token.text for token in self.tokens if token.text not in ("defined", "(", ")")]

    @lazy
    def words(self) -> frozenset[str]:
        return words_of(self.test.code) - {"defined"}

    @lazy
    def defined_names(self) -> tuple[str, ...]:
        return tuple(node.name for node in walk(self.nodes) if isinstance(node, Macro))


# The branches that may be taken, each with whether its own test is known to hold.
Possible = list[tuple[Branch, bool]]


@dataclass(eq=False)
class Conditional:
    branches: list[Branch]
    # Recent answers, each with the definitions that its tests read.
    decisions: list[tuple[dict[str, Definition | None], Possible]] = field(default_factory=list)

    @property
    def span(self) -> Span:
        first = self.branches[0].span
        return Span(first.file, first.start, self.branches[-1].end)

    @lazy
    def words(self) -> frozenset[str]:
        return frozenset().union(*(branch.words for branch in self.branches))

    @lazy
    def is_include_guard(self) -> bool:
        """Also true of an `#ifndef X` that gives X its default."""
        first = self.branches[0]
        negated = bool(first.tokens) and first.tokens[0].text == "!" and len(first.words) == 1
        return negated and not first.words.isdisjoint(first.defined_names)


Node = Macro | Undef | Include | ErrorDirective | Conditional
NodeT = TypeVar("NodeT", bound=Node)


def walk(nodes: list[Node]) -> Iterator[Node]:
    """Every node, whichever branch holds it."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Conditional):
            pending += [inner for branch in node.branches for inner in branch.nodes][::-1]


class Directives:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.nodes: list[Node] = []
        self.ranges: list[Range] = []
        self.has_pragma_once = False
        self._open: list[Conditional] = []
        masked = file.masked
        for match in _DIRECTIVE.finditer(masked):
            start = match.start()
            if not masked[masked.rfind("\n", 0, start) + 1 : start].strip():
                self.ranges.append(match.span())
                self._read(match)
        for unclosed in self._open:
            unclosed.branches[-1].end = len(masked)

    def all(self, kind: type[NodeT]) -> Iterator[NodeT]:
        """Whichever branch holds it."""
        return (node for node in walk(self.nodes) if isinstance(node, kind))

    def _read(self, match: re.Match[str]) -> None:
        file, keyword = self.file, match[1]
        end = match.start(2) + len(match[2].rstrip())
        span, rest = Span(file, match.start(), end), Span(file, match.start(2), end)
        nodes = self._open[-1].branches[-1].nodes if self._open else self.nodes
        if keyword in ("if", "ifdef", "ifndef"):
            self._open.append(Conditional([Branch(keyword, span, rest)]))
            nodes.append(self._open[-1])
        elif keyword in ("elif", "elifdef", "elifndef", "else", "endif") and self._open:
            self._open[-1].branches[-1].end = span.start
            if keyword == "endif":
                self._open.pop()
            else:
                self._open[-1].branches.append(Branch(keyword, span, rest))
        elif keyword == "define" and (head := _DEFINITION.match(file.masked, rest.start, end)):
            parameters = None if head[2] is None else _parameters(head[2])
            name, body = Span(file, *head.span(1)), Span(file, head.end(), end)
            nodes.append(Macro(head[1], parameters, name, body))
        elif keyword == "undef":
            nodes.append(Undef(rest.code, span))
        elif keyword == "include" and (name_match := _HEADER_NAME.match(file.text, rest.start)):
            name = Span(file, *name_match.span(2))
            header = file.readable(name.start, name.end).replace("\\", "/")
            nodes.append(Include(header, name_match[1] == '"', name))
        elif keyword == "error":
            nodes.append(ErrorDirective(span))
        elif keyword == "pragma" and match[2].strip() == "once":
            self.has_pragma_once = True


def _parameters(text: str) -> tuple[str, ...]:
    return tuple(name for part in text.replace("\\", " ").split(",") if (name := part.strip()))
