"""Which code a function can reach. Where that is uncertain, the answer is all of it."""

import re
from collections.abc import Sequence

from waveport.codeobject.instructions import Instruction

_REGISTERS = re.compile(r"\bs(?:(\d+)|\[(\d+):(\d+)\])")
_BRANCH = re.compile(r"s_c?branch\w* (\d+)$")
_ADD_LITERAL = re.compile(r"s_add_u32 s(\d+), s\1, (0x[0-9a-f]+|-?\d+)$")
_ADD_CARRY = re.compile(r"s_addc_u32 s(\d+), s\1, (?:0|-1|0xffffffff|lit\((?:0x0|0xffffffff)\))$")
_JUMPS = ("s_swappc", "s_setpc", "s_swap_pc", "s_set_pc", "s_call", "s_cbranch_g_fork", "s_rfe")
_RETURN = "s_setpc_b64 s[30:31]"


def destinations(instructions: Sequence[Instruction], *, is_kernel: bool) -> set[int] | None:
    """The offsets, from the function's start, that it jumps to or calls. None: cannot be told.

    The compiler calls by adding a literal to the program counter. Any other value in the register
    pair, or a branch into the middle of that sequence, makes the call an indirect one.
    """
    landings = {
        instruction.offset + 4 + 4 * _signed(int(branch[1]), 16)
        for instruction in instructions
        if (branch := _BRANCH.match(instruction.text))
    }
    found = set(landings)
    counters: dict[int, int] = {}  # by the first register of the pair
    for instruction in instructions:
        text = instruction.text
        if instruction.offset in landings:
            counters.clear()
        if not counters and not text.startswith(("s_getpc_b64 ", *_JUMPS)):
            continue
        registers = [(int(a or b), int(a or c)) for a, b, c in _REGISTERS.findall(text)]
        if text.startswith("s_getpc_b64 ") and registers:
            counters[registers[0][0]] = instruction.offset + 4
        elif (added := _ADD_LITERAL.match(text)) and int(added[1]) in counters:
            counters[int(added[1])] += _signed(int(added[2], 0), 32)
        elif text.startswith(_JUMPS):
            if not text.startswith("s_call") and registers and registers[-1][0] in counters:
                found.add(counters[registers[-1][0]])
            elif is_kernel or text != _RETURN:
                return None
            counters.clear()
        elif not _ADD_CARRY.match(text):
            for first, last in registers[:2]:  # only the first two operands can be written
                counters = {r: at for r, at in counters.items() if not first - 1 <= r <= last}
    return found


def _signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
