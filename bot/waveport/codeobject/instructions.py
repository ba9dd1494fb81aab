"""Machine code as instructions, through LLVM's disassembler and assembler."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import IO, NamedTuple

from waveport.codeobject import llvm
from waveport.codeobject.model import CodeObject, MachineFunction
from waveport.codeobject.processors import Processor

UNDECODED = ".long"

_LINE = re.compile(rb"\t(.*?)// ([0-9A-F]{12,16}):((?: [0-9A-F]{8})*)")
_REFUSAL = re.compile(rb"input:(\d+):\d+: error: (.*)")


class Instruction(NamedTuple):  # a tuple, as a library has millions
    offset: int  # in its function
    size: int
    text: str

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def decoded(self) -> bool:
        return not self.text.startswith(".")


def disassemble(code: CodeObject) -> Iterator[tuple[MachineFunction, list[Instruction]]]:
    """Each function in turn, with every byte of it accounted for. Raises `ToolError`."""
    options = ["--disassemble", "--disassemble-zeroes", *_wave_option(code), "input"]
    with llvm.run_for(code.processor.name, "llvm-objdump", options, code.content) as ran:
        if ran.returncode != 0:
            raise ran.failure()
        unseen = dict.fromkeys(code.functions)
        for function, found in _by_function(code, ran.output):
            unseen.pop(function, None)
            yield function, list(_without_holes(code, function, found))
        for function in unseen:
            yield function, list(_without_holes(code, function, ()))


def refused_by(processor: Processor, texts: Collection[str], code: CodeObject) -> dict[str, str]:
    """Those of the instructions of `code` that do not assemble, and why. Raises `ToolError`."""
    lines = list(texts)
    wave = _wave_option(code, processor)
    options = ["--triple=amdgcn-amd-amdhsa", "--filetype=null", *wave, "input"]
    with llvm.run_for(processor.name, "llvm-mc", options, "\n".join([*lines, ""]).encode()) as ran:
        refusals = (refusal for line in ran.errors if (refusal := _REFUSAL.match(line)))
        refused = {lines[int(r[1]) - 1]: r[2].decode(errors="replace") for r in refusals}
        if ran.returncode != int(bool(refused)):
            ran.errors.seek(0)
            raise ran.failure()
        return refused


def _wave_option(code: CodeObject, processor: Processor | None = None) -> list[str]:
    """RDNA has both sizes, and an instruction's operands depend on which."""
    wide = code.kernels and all(kernel.resources.wavefront == 64 for kernel in code.kernels)
    has_both = (processor or code.processor).design.wavefront == 32
    return ["--mattr=+wavefrontsize64"] if wide and has_both else []


def _by_function(
    code: CodeObject, listing: IO[bytes]
) -> Iterator[tuple[MachineFunction, list[Instruction]]]:
    sections = (section for section in code.elf.sections if section.is_code)
    starts = [function.offset for function in code.functions]
    current, found, shift = None, list[Instruction](), 0
    for line in listing:
        if not (parts := _LINE.match(line)):
            if line.startswith(b"Disassembly of section") and (section := next(sections, None)):
                shift = section.offset - section.address
            continue
        offset = int(parts[2], 16) + shift
        if current is None or not 0 <= offset - current.offset < current.size:
            index = bisect_right(starts, offset) - 1
            if index < 0 or offset >= starts[index] + code.functions[index].size:
                continue  # padding
            if current:
                yield current, found
            current, found = code.functions[index], []
        text = parts[1].decode(errors="replace").strip()
        found.append(Instruction(offset - current.offset, len(parts[3]) // 9 * 4, text))
    if current:
        yield current, found


def _without_holes(
    code: CodeObject, function: MachineFunction, found: Sequence[Instruction]
) -> Iterator[Instruction]:
    """The disassembler passes over some bytes in silence. They do not decode either."""
    position = 0
    for instruction in (*found, Instruction(function.size, 0, "")):
        for offset in range(position, instruction.offset, 4):
            word = code.content[function.offset + offset : function.offset + offset + 4]
            yield Instruction(offset, 4, f"{UNDECODED} {int.from_bytes(word, 'little'):#010x}")
        position = instruction.offset + instruction.size
        if instruction.size:
            yield instruction
