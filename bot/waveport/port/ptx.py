"""Scalar PTX becomes plain C++, from the table that the emulator uses."""

from collections.abc import Iterator

from waveport.cpp.assembly import asm_statements
from waveport.findings import Edit
from waveport.port.code import Code
from waveport.port.rewrites import Rewrite
from waveport.vendors.ptx import WARP_LANE, translate

WHAT = "PTX, now C++"
# By a word of a translation, the header that it needs.
HEADERS = {"half": "hip/hip_fp16.h", "bfloat16": "hip/hip_bf16.h"}


def translated(code: Code, *, follows_the_wave: bool) -> Iterator[Rewrite]:
    """Where the code around it counts 64 lanes, a lane of PTX's could mean either."""
    if code.words.isdisjoint(("asm", "__asm", "__asm__")):
        return
    for statement in asm_statements(code.file.text, code.text):
        if not statement.template or statement.template.isspace():
            continue
        text = translate(statement.template, statement.operands)
        if text is None or (follows_the_wave and WARP_LANE in text):
            continue
        one_line = " ".join(text.replace("\\\r\n", " ").replace("\\\n", " ").split())
        yield Rewrite(WHAT, (Edit(code.path, statement.start, statement.end, one_line),))
