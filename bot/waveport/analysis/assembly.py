"""Tells PTX from the other assembly languages that `asm` statements hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.unit import Unit
from waveport.cpp.text import Span

_ASM_WORDS = frozenset({"asm", "__asm", "__asm__"})
_TEMPLATE = re.compile(r"(?:[^:;()]++|\([^()]*+\))*+")  # up to the operands
_STRING = re.compile(r'"[ ]*"')
# PTX gives an operation dotted qualifiers. ARM's `b.ne` and `add.w` have shorter parts.
_PTX = re.compile(
    r"(?<![\w.%$])([a-z][a-z0-9]+(?:\.[a-zA-Z0-9_:]{2,})+|exit|trap|brkpt)(?=[\s;\"\\.])"
)
_OTHER_ASSEMBLY = re.compile(
    r"llvm\.|(?<![\w.])(?:v|s|ds|global|buffer|flat|scratch)_[a-z]|\bv\d+\.\d+[bhsd]"
)


class PtxStatement(NamedTuple):
    head: Span  # from the keyword to the first instruction
    instruction: str


def ptx_statements(unit: Unit) -> Iterator[PtxStatement]:
    for name in sorted(_ASM_WORDS & unit.words):
        for keyword in unit.spellings(name):
            if found := _instruction(unit, keyword):
                spelling = found.file.text[found.start : found.end]
                yield PtxStatement(keyword._replace(end=found.end), spelling)


def _instruction(unit: Unit, keyword: Span) -> Span | None:
    file = unit.file
    opening = file.masked.find("(", keyword.end, keyword.end + 40)
    if opening < 0:
        return None
    template = _TEMPLATE.match(file.masked, opening + 1)
    for string in _STRING.finditer(file.masked, opening, template.end() if template else opening):
        if _OTHER_ASSEMBLY.search(file.text, *string.span()):
            return None
        text = re.sub(r"\\[nt]", "  ", file.text[string.start() : string.end()])
        if match := _PTX.search(text):
            return Span(file, string.start() + match.start(1), string.start() + match.end(1))
    return None
