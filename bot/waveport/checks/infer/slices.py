"""A source without the bodies of the kernels and host functions that a launch line never reaches.

They are most of a build's time, and most of what the emulator cannot compile.
"""

import re
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from waveport.checks.sources import Sources
from waveport.cpp.functions import Function
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import words_of

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)", re.MULTILINE)
_NESTING = {"if": 1, "ifdef": 1, "ifndef": 1, "endif": -1, "else": 0, "elif": 0}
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
    edits = [
        (
            function.body.start,
            function.body.end,
            "{ __builtin_trap();" + "\n" * file.text.count("\n", *function.body[1:]) + "}",
        )
        for function in symbols.main.functions
        if function.name not in reached and _can_go(symbols, function)
    ]
    for include in re.finditer(r'#[ \t]*include[ \t]*"', file.masked):
        name = file.text[include.end() : include.end() + 300].partition('"')[0]
        if "\n" not in name and (original.parent / name).is_file():
            edits.append((include.end(), include.end(), _latin(f"{original.parent}/")))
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
    if function.name.isupper() or not function.specifier_words.isdisjoint(_NEEDED_TO_COMPILE):
        return False
    # Its directives go with it, so they must be whole conditionals that define nothing for others.
    file, start, end = function.body
    keywords = _DIRECTIVE.findall(file.masked, start, end)
    if not set(keywords) <= {*_NESTING, "pragma"}:
        return False
    depths = list(accumulate(_NESTING.get(word, 0) for word in keywords))
    is_inside = all(
        depth > 0 for word, depth in zip(keywords, depths, strict=True) if word[:2] == "el"
    )
    return is_inside and min(depths, default=0) >= 0 and depths[-1:] in ([], [0])
