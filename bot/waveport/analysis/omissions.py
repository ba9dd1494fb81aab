"""Barriers and fences that NVIDIA's build has and AMD's leaves out."""

import re

from waveport.cpp.functions import Function
from waveport.cpp.symbols import Symbols
from waveport.cpp.syntax import occurrences
from waveport.cpp.text import Span, words_of
from waveport.vendors.naming import names_amd

_ORDERING = ("__syncwarp", "__threadfence", "__threadfence_system")
_MAY_ORDER = re.compile("sync|barrier|fence|acquire", re.IGNORECASE)
_FILLER = frozenset({"do", "while", "void", "0", "false", "return"})

Omitted = tuple[str, Span, Span | None]  # the intrinsic, the place, and the empty definition


def omissions_in(symbols: Symbols, function: Function) -> list[Omitted]:
    """In source order."""
    file, start, end = function.body
    found: list[Omitted] = [(name, span, None) for name, span in _left_out(symbols, function)]
    for word in filter(_MAY_ORDER.search, function.words & symbols.names):
        if empty := _empty_wrapper(symbols, word, function.body):
            uses = occurrences(function.view.code, word, start, end)
            found += [(empty[0], Span(file, at, at + len(word)), empty[1]) for at in uses]
    return sorted(found, key=lambda each: each[1].start)


def _left_out(symbols: Symbols, function: Function) -> list[tuple[str, Span]]:
    """Those under an `#if` that names AMD, and whose arm for AMD is empty."""
    file, start, end = function.body
    if file.masked.find("#", start, end) < 0:
        return []
    emptied = [
        conditional.span
        for choice in symbols.preprocessor.inclusions[file.path].choices
        if function.body.holds((conditional := choice.conditional).span) and choice.certain
        if not function.text(conditional.span).strip()
        if any(map(names_amd, symbols.through_macros(conditional.words)))
    ]
    return [
        (name, Span(file, at, at + len(name)))
        for span in emptied
        for name in _ORDERING
        for at in occurrences(file.masked, name, span.start, span.end)
    ]


def _empty_wrapper(symbols: Symbols, name: str, at: Span) -> tuple[str, Span] | None:
    if macro := symbols.macro(name, at):
        if macro.words - _FILLER - set(macro.parameters or ()) or not macro.certain:
            return None
        text = macro.body.file.masked
        others = re.findall(rf"define\s+{name}\b(?:.*\\\s*\n)*.*", text)
        meant = [each for each in _ORDERING if each in words_of(" ".join([name, *others]))]
        return (meant[0], macro.name_span) if meant else None
    for function in symbols.functions(name):
        if (
            not words_of(function.text(function.body))
            - _FILLER
            - {p.name for p in function.parameters}
        ):
            meant = [name] if name in _ORDERING else [n for n, _ in _left_out(symbols, function)]
            return (meant[0], function.name_span) if meant else None
    return None
