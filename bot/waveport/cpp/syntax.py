"""Parses a stretch of live code, its macros expanded, and maps nodes back to the source."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from waveport.cpp.brackets import closing
from waveport.cpp.limits import Deadline
from waveport.cpp.macros import Expander, Macro, Token, tokenize
from waveport.cpp.nodes import parse
from waveport.cpp.spelling import without_attributes
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import SourceFile, Span, occurrences, words_of
from waveport.vendors.naming import vendor_by_name
from waveport.vendors.vocabulary import COLLECTIVES, Topic

# The grammar reads `n::T<3>::w` as two comparisons, so it is shown `___T<3>::w`.
_QUALIFIER = re.compile(
    r"\b(?:\w++(?:<[^<>;{}]{0,200}+>)?::){1,8}(?:template )?(?=\w++<[^<>;{}]{0,200}+>::)"
)
_OPENING = re.compile(r"\s*\(")
_NOT_A_VALUE = re.compile(
    r"[;{]|<<<|^[\s\\]*(?:$|(?:unsigned|int|long|short|const|constexpr|static|inline|volatile"
    r"|extern|__(?:shared|device|restrict|forceinline|align|attribute)__|_Pragma)\b(?!\s*\(\s*[-~]))"
)
_SHORT_MACRO = 200
_LAUNCH_MACRO_EXPANSIONS = 2  # dispatch tables repeat one launch hundreds of times


class Site(NamedTuple):
    """Where a construct stands."""

    span: Span  # in the function's own text; for a macro's product, the macro's use
    macro_body: Span | None = None  # where a macro spells it
    calls: tuple[Span, ...] = ()  # the calls that led into this function, innermost first

    @property
    def spelled(self) -> Span:
        return self.macro_body or self.span

    @property
    def is_plain(self) -> bool:
        """Written out in the function under analysis, so an edit there affects nothing else."""
        return self.macro_body is None and not self.calls


class _Piece(NamedTuple):
    origin: Span
    use: Span | None  # the macro use that produced it; None for text that the author wrote here


class Fragment:
    def __init__(
        self,
        symbols: Symbols,
        code: str,
        span: Span,
        deadline: Deadline,
        *,
        expression: bool,
        standing: Span | None = None,
    ) -> None:
        self._span = span
        self._standing = standing
        self._starts: list[int] = []
        self._pieces: list[_Piece] = []
        self._texts = ["_=(" if expression else ""]
        self._length = len(self._texts[0])
        self.expanded: set[str] = set()
        self._expand(symbols, code, deadline)
        text = "".join(self._texts).replace("\\", " ") + (");" if expression else ";")
        self.source = without_attributes(text)  # the grammar stumbles over some
        shown = self.source
        if ">::" in shown:
            shown = _QUALIFIER.sub(lambda match: "_" * len(match[0]), shown)
        self.root = parse(shown.encode("ascii", "replace"), deadline)
        if expression:
            wrapper = self.root.named_descendant_for_byte_range(2, len(text) - 1)
            self.root = wrapper or self.root

    @classmethod
    def of_text(cls, symbols: Symbols, text: str, at: Span, deadline: Deadline) -> "Fragment":
        """An expression that stands in no file as it is. Each of its nodes is placed `at`."""
        file = SourceFile("", text.encode("latin-1", "replace"))
        span = Span(file, 0, len(text))
        return cls(symbols, text, span, deadline, expression=True, standing=at)

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte]

    def site(self, node: Node, calls: tuple[Span, ...] = ()) -> Site:
        if self._standing:
            return Site(self._standing, None, calls)
        if len(self._pieces) == 1:
            file, shift = self._span.file, self._span.start - self._starts[0]
            return Site(Span(file, node.start_byte + shift, node.end_byte + shift), None, calls)
        first, start = self._locate(node.start_byte)
        last, end = self._locate(max(node.start_byte, node.end_byte - 1))
        if first.use is None:
            end = end + 1 if last.use is None else last.use.end
            return Site(Span(self._span.file, start, max(start + 1, end)), None, calls)
        same_body = last.origin.file is first.origin.file and 0 <= end - start < _SHORT_MACRO
        end = end + 1 if same_body and last.use else first.origin.end
        return Site(first.use, Span(first.origin.file, start, end), calls)

    def _locate(self, offset: int) -> tuple[_Piece, int]:
        index = max(0, bisect_right(self._starts, offset) - 1)
        piece = self._pieces[index]
        position = piece.origin.start + max(0, offset - self._starts[index])
        return piece, max(piece.origin.start, min(position, piece.origin.end - 1))

    def _append(self, text: str, origin: Span, use: Span | None) -> None:
        self._starts.append(self._length)
        self._pieces.append(_Piece(origin, use))
        self._texts.append(text)
        self._length += len(text)

    def _expand(self, symbols: Symbols, code: str, deadline: Deadline) -> None:
        file, position, end = self._span
        uses: Counter[str] = Counter()

        def lookup(name: str, called: bool) -> Macro | None:
            macro = (
                symbols.macro(name, self._standing or self._span)
                if name in symbols.macros
                else None
            )
            if macro is None or not _worth_expanding(symbols, macro, called):
                return None
            uses[name] += 1
            launches = symbols.topics_of(name) & Topic.LAUNCH.value
            if launches and uses[name] > _LAUNCH_MACRO_EXPANSIONS:
                return Macro(name, macro.parameters, macro.name_span, Span(file, 0, 0))
            self.expanded.add(name)
            return macro

        expander = Expander(lookup, deadline, lambda name: symbols.macro(name, self._span))
        for start, stop in _macro_uses(symbols, code, self._span):
            self._append(code[position:start], Span(file, position, start), None)
            tokens = expander.expand(tokenize(file, code, start, stop))
            deadline.grow(len(tokens), stop - start)
            self._append_tokens(tokens, Span(file, start, stop))
            position = stop
        self._append(code[position:end], Span(file, position, end), None)

    def _append_tokens(self, tokens: list[Token], use: Span) -> None:
        previous_end = -1
        for token in tokens:
            if token.start != previous_end:  # `f<T>` must stay apart from `a < b`
                self._texts.append(" ")
                self._length += 1
            previous_end = token.start + len(token.text)
            origin = Span(token.file, token.start, previous_end)
            self._append(token.text, origin, None if use.holds(origin) else use)
        self._texts.append(" ")
        self._length += 1


def _macro_uses(symbols: Symbols, code: str, span: Span) -> Iterator[tuple[int, int]]:
    """The outermost ones, with their arguments."""
    names = words_of(code[span.start : span.end]) & symbols.macros.keys()
    mentions = [(at, name) for name in names for at in occurrences(code, name, *span[1:])]
    end = span.start
    for start, name in sorted(mentions):
        macro = symbols.macro(name, span) if start >= end else None
        opening = _OPENING.match(code, start + len(name), span.end)
        if macro and _worth_expanding(symbols, macro, bool(opening)):
            end = start + len(name)
            while opening := _OPENING.match(code, end, span.end):  # as in `CAT(a, b)(x)`
                end = closing(code, opening.end() - 1, span.end)
            yield start, end


def _worth_expanding(symbols: Symbols, macro: Macro, called: bool) -> bool:
    """A macro that is a plain value keeps its name, so that a finding can quote it."""
    if macro.parameters is None and not called:
        return bool(_NOT_A_VALUE.search(macro.text)) or not COLLECTIVES.isdisjoint(macro.words)
    if not called or vendor_by_name(macro.name) is not None:
        return False
    only_wraps = macro.words <= {"__VA_ARGS__", *(macro.parameters or ())}
    if symbols.topics_of(macro.name) or macro.name in COLLECTIVES or only_wraps:
        return True
    repeats = macro.text.count("__VA_ARGS__") > 1 and "CASE" in macro.text  # once for each type
    return (
        not repeats
        and len(macro.text) < _SHORT_MACRO
        and ";" not in macro.text
        and "{" not in macro.text
    )
