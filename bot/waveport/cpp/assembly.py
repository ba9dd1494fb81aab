"""Reads `asm` statements."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

from waveport.cpp.brackets import closing, split_arguments
from waveport.vendors.ptx import Operand

ASM_WORDS = frozenset({"asm", "__asm", "__asm__"})

# A macro may stand for `volatile`.
_START = re.compile(rf"\b(?:{'|'.join(sorted(ASM_WORDS))})\b[\w\s\\]{{0,80}}\(")
_STRUCTURE = re.compile(r"[(:]")
_LITERALS = re.compile(r'\s*(?:"\s*"\s*)+')
_LITERAL = re.compile(r'"\s*"')
_OPERAND = re.compile(r'\s*"(\s*)"\s*\((.*)\)\s*', re.DOTALL)


@dataclass(frozen=True)
class AsmStatement:
    start: int
    end: int  # past its closing parenthesis
    template: str | None  # None unless it is plain string literals, with plain operands
    operands: tuple[Operand, ...]  # outputs, then inputs


def asm_statements(
    text: str, masked: str, start: int = 0, end: int | None = None
) -> Iterator[AsmStatement]:
    """`masked` is `text` with its comments blanked and its literals emptied."""
    for found in _START.finditer(masked, start, len(masked) if end is None else end):
        last = closing(masked, found.end() - 1) - 1
        (first, template_end), *lists = _sections(masked, found.end(), last)
        spans = [
            span for each in lists[:2] for span in split_arguments(masked, *each, templates=False)
        ]
        written = [
            _OPERAND.fullmatch(masked, *span) for span in spans if masked[slice(*span)].strip()
        ]
        operands = tuple(
            Operand(text[slice(*each.span(1))], text[slice(*each.span(2))])
            for each in written
            if each
        )
        template = None
        if all(written) and _LITERALS.fullmatch(masked, first, template_end):
            literals = _LITERAL.finditer(masked, first, template_end)
            spelled = "".join(text[each.start() + 1 : each.end() - 1] for each in literals)
            template = _unescaped(spelled)
        yield AsmStatement(found.start(), last + 1, template, operands)


def template_literals(masked: str, keyword: int) -> list[tuple[int, int]]:
    """The strings before the operands of the statement at `keyword`. Macros may stand between."""
    if not (found := _START.match(masked, keyword)):
        return []
    template = next(_sections(masked, found.end(), closing(masked, found.end() - 1) - 1))
    return [each.span() for each in _LITERAL.finditer(masked, *template)]


def _sections(masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    at = start
    while mark := _STRUCTURE.search(masked, at, end):
        at = closing(masked, mark.start()) if mark[0] == "(" else mark.end()
        if mark[0] == ":":
            yield start, mark.start()
            start = at
    yield start, end


def _unescaped(spelled: str) -> str | None:
    try:
        return codecs.decode(spelled.replace("\\%", "%"), "unicode_escape")
    except UnicodeError:
        return None
