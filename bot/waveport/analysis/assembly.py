"""Tells PTX from the other assembly languages that `asm` statements hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.unit import Unit
from waveport.cpp.assembly import ASM_WORDS, template_literals
from waveport.cpp.text import Span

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
    for name in sorted(ASM_WORDS & unit.words):
        for keyword in unit.spellings(name):
            if found := _instruction(unit, keyword):
                spelling = found.file.text[found.start : found.end]
                yield PtxStatement(keyword._replace(end=found.end), spelling)


def _instruction(unit: Unit, keyword: Span) -> Span | None:
    file = unit.file
    for start, end in template_literals(file.masked, keyword.start):
        if _OTHER_ASSEMBLY.search(file.text, start, end):
            return None
        if match := _PTX.search(re.sub(r"\\[nt]", "  ", file.text[start:end])):
            return Span(file, start + match.start(1), start + match.end(1))
    return None
