"""A source without the bodies of the kernels and host functions that a launch line never reaches.

They are most of a build's time, and most of what the emulator cannot compile.
"""

from dataclasses import dataclass
from pathlib import Path

from waveport.checks.sources import Sources
from waveport.cpp.directives import Conditional, Include, Node, walk
from waveport.cpp.functions import Function
from waveport.cpp.macros import Macro
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import Span, words_of

_NEEDED_TO_COMPILE = frozenset({"constexpr", "consteval", "auto", "decltype"})


@dataclass(frozen=True)
class Slice(Sources):
    copy: Path

    @property
    def main(self) -> Path:
        return self.copy


def sliced(symbols: Symbols, launch: str, original: Path) -> bytes:
    """`symbols.main` is the source. Its lines keep their numbers, and its includes their files."""
    file, reached = symbols.main.file, _reached(symbols, launch)
    nodes = list(walk(symbols.preprocessor.inclusions[file.path].directives.nodes))
    edits = [
        (
            function.body.start,
            function.body.end,
            "{ __builtin_trap();" + "\n" * file.text.count("\n", *function.body[1:]) + "}",
        )
        for function in symbols.main.functions
        if function.name not in reached and _can_go(symbols, function)
        if all(_can_go_with(node, function.body) for node in nodes)
    ]
    for node in nodes:
        if isinstance(node, Include) and node.quoted and (original.parent / node.name).is_file():
            edits.append((node.span.start, node.span.start, _latin(f"{original.parent}/")))
    pieces, position = [_latin(f'#line 1 "{original}"\n')], 3 * file.text.startswith("\xef\xbb\xbf")
    for start, end, text in sorted(edits):
        pieces += file.text[position:start], text
        position = end
    return "".join([*pieces, file.text[position:]]).encode("latin-1")


def _latin(text: str) -> str:
    return text.encode(errors="surrogateescape").decode("latin-1")


def _reached(symbols: Symbols, launch: str) -> set[str]:
    """By name alone, and in every arm of a conditional inside a function."""
    initialised = (each.text for each in symbols.main.statements if "=" in each.text)
    pending = set(words_of(_latin(launch)).union(*map(words_of, initialised)))
    reached = set(pending)
    while pending:
        name = pending.pop()
        texts = [function.span.code for function in symbols.functions(name)]
        words = symbols.through_macros({name}).union(*map(words_of, texts))
        pending |= words - reached
        reached |= words
    return reached


def _can_go(symbols: Symbols, function: Function) -> bool:
    if (
        symbols.kind(function) == "device"
        or function.scope
        or function.owner
        or not function.name.isidentifier()
    ):
        return False
    return not function.name.isupper() and function.specifier_words.isdisjoint(_NEEDED_TO_COMPILE)


def _can_go_with(node: Node, body: Span) -> bool:
    """A body's directives go with it, so they must be whole conditionals that define nothing."""
    if not isinstance(node, Conditional):
        return not body.holds(node.name_span if isinstance(node, Macro) else node.span)
    marks = [*(branch.span.start for branch in node.branches), node.span.end]
    return len({body.start <= at < body.end for at in marks}) == 1
