"""Writes a code object for another processor. No instruction moves, so no address changes."""

import struct
from collections.abc import Collection

from waveport.codeobject import metadata
from waveport.codeobject.elf import NOTE_HEADER, PROGBITS, SECTION_HEADER, Note
from waveport.codeobject.model import LABEL_SECTION, CodeObject, MachineFunction
from waveport.codeobject.processors import Processor
from waveport.codeobject.span import BinaryError, round_up

# Places in the ELF header, a section's header and a segment's header.
_SECTIONS_AT, _PROCESSOR, _SECTION_COUNT = 40, 48, 60
_SECTION_OFFSET, _SECTION_SIZE = 24, 32
_SEGMENT, _SEGMENT_SIZES, _NOTE_SEGMENT = "<I4xQ16xQ", 32, 4
_MAX_SECTIONS = 0xFF00 - 1

_TRAP = struct.pack("<I", 0xBF920002)  # s_trap 2, in the encoding of GFX9
_BACK_TO_TRAP = struct.pack("<I", 0xBF82FFFE)  # s_branch -2, in case no handler takes the trap


def rewritten(
    code: CodeObject,
    target: Processor,
    dropped: Collection[str],
    disabled: Collection[MachineFunction],
) -> bytes:
    """Without the kernels named `dropped`, and with traps in place of the `disabled` code."""
    content = bytearray(code.content)
    content[_PROCESSOR] = target.number
    for function in disabled:
        words = function.size // 4
        traps = _TRAP * (words - 1) + _BACK_TO_TRAP if words > 1 else _TRAP * words
        content[function.offset : function.offset + len(traps)] = traps
    by_section: dict[int, list[Note]] = {}
    for note in code.elf.notes():
        by_section.setdefault(note.section.index, []).append(note)
    for notes in by_section.values():
        if any(map(metadata.is_metadata, notes)):
            packed = b"".join(_note(code, note, target, dropped) for note in notes)
            _replace_notes(code, content, notes[0], packed)
    label = f"translated by waveport from {code.processor.name} ({code.id}); never executed"
    _add_section(code, content, LABEL_SECTION, label.encode())
    return bytes(content)


def _note(code: CodeObject, note: Note, target: Processor, dropped: Collection[str]) -> bytes:
    if not metadata.is_metadata(note):
        return code.content[note.offset : note.end]
    table = metadata.fields_of_note(note)
    if metadata.TARGET in table:
        named = metadata.text(table[metadata.TARGET]).replace(code.processor.name, target.name)
        table[metadata.TARGET] = metadata.pack_text(named)
    if metadata.KERNELS in table:
        kept = [
            kernel
            for kernel in metadata.items(table[metadata.KERNELS])
            if metadata.text(metadata.fields(kernel).get(".name")) not in dropped
        ]
        table[metadata.KERNELS] = metadata.pack_items(kept)
    packed = metadata.pack_fields(table)
    header = struct.pack(NOTE_HEADER, len(note.owner) + 1, len(packed), note.type)
    return header + _padded(note.owner + b"\0", 4) + _padded(packed, 4)


def _replace_notes(code: CodeObject, content: bytearray, first: Note, packed: bytes) -> None:
    elf, section = code.elf, first.section
    if len(packed) > section.size:
        raise BinaryError("damaged: the notes do not fit their section")
    content[section.offset : section.offset + section.size] = packed.ljust(section.size, b"\0")
    header = elf.sections_at + section.index * struct.calcsize(SECTION_HEADER)
    struct.pack_into("<Q", content, header + _SECTION_SIZE, len(packed))
    for index in range(elf.segment_count):
        header = elf.segments_at + index * elf.segment_size
        kind, offset, size = elf.span.unpack(_SEGMENT, header, "the table of segments")
        if kind == _NOTE_SEGMENT and offset + size == section.offset + section.size:
            size = max(0, section.offset + len(packed) - offset)
            elf.span.part(header, _SEGMENT_SIZES + 16, "the table of segments")
            struct.pack_into("<QQ", content, header + _SEGMENT_SIZES, size, size)


def _add_section(code: CodeObject, content: bytearray, name: str, data: bytes) -> None:
    """At the end, with new copies of the two tables that must grow. Nothing of it is loaded."""
    elf = code.elf
    if len(elf.sections) >= _MAX_SECTIONS:
        raise BinaryError(f"too large: over {_MAX_SECTIONS:,} sections")
    table = content[elf.sections_at : elf.sections_at + elf.section_table.size]
    old_names = elf.content(elf.sections[elf.names_index])
    names = old_names.head(old_names.size) + name.encode() + b"\0"
    names_header = elf.names_index * struct.calcsize(SECTION_HEADER)
    struct.pack_into("<QQ", table, names_header + _SECTION_OFFSET, len(content), len(names))
    content += names
    table += struct.pack(
        SECTION_HEADER, old_names.size, PROGBITS, 0, 0, len(content), len(data), 0, 0, 1, 0
    )
    content += data
    content += bytes(-len(content) % 8)
    struct.pack_into("<Q", content, _SECTIONS_AT, len(content))
    struct.pack_into("<H", content, _SECTION_COUNT, len(elf.sections) + 1)
    content += table


def _padded(data: bytes, multiple: int) -> bytes:
    return data.ljust(round_up(len(data), multiple), b"\0")
