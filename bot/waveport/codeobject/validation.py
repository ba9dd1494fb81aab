"""Checks a translated code object, reading it afresh as any other file would be read."""

from collections.abc import Collection

from waveport.codeobject import metadata
from waveport.codeobject.elf import NOBITS, Elf
from waveport.codeobject.instructions import disassemble
from waveport.codeobject.model import CodeObject, MachineFunction, read_object
from waveport.codeobject.processors import Processor, runs_unchanged
from waveport.codeobject.span import BinaryError, ByteRange


def fault_of(
    content: bytes,
    original: CodeObject,
    target: Processor,
    dropped: Collection[str],
    disabled: Collection[MachineFunction],
) -> str | None:
    """Why `content` is no sound translation of `original`. Raises `ToolError`."""
    try:
        output = read_object(content)
        tables = (metadata.fields_of_note(n) for n in output.elf.notes() if metadata.is_metadata(n))
        named = {metadata.text(t[metadata.TARGET]) for t in tables if metadata.TARGET in t}
    except BinaryError as error:
        return f"the output is no valid code object: {error}"
    if not runs_unchanged(output.processor, target):
        return f"the output is for {output.processor.name}"
    if any(not name.partition(":")[0].endswith(f"-{output.processor.name}") for name in named):
        return "the output's header and metadata name different processors"
    kept = [kernel.name for kernel in original.kernels if kernel.name not in dropped]
    if [kernel.name for kernel in output.kernels] != kept:
        return "the output does not list the kernels that it should"
    before = {} if content == original.content else dict(disassemble(original))
    for function, listing in disassemble(output):
        # An encoding can stand for another instruction on another processor.
        meant = listing if function in disabled else before.get(function, listing)
        for old, new in zip(meant, listing, strict=False):
            if not new.decoded or new != old:
                outcome = (
                    f"reads as {new.text}, not {old.text}," if new.decoded else "does not decode"
                )
                return f"the word at {function.name}+{new.offset:#x} {outcome} on {target.name}"
    return None


def first_difference(first: bytes, second: bytes) -> str | None:
    """As in "section .text, byte 0x10"."""
    if first == second:
        return None
    pairs = enumerate(zip(first, second, strict=False))
    offset = next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))
    for section in Elf(ByteRange.of(first)).sections:
        if section.type != NOBITS and 0 <= offset - section.offset < section.size:
            return f"section {section.name}, byte {offset - section.offset:#x}"
    return f"the ELF headers, byte {offset:#x} of the file"
