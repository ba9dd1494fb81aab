"""The tables of a 64-bit little-endian ELF file, read within fixed limits."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from waveport.codeobject.span import MIB, BinaryError, ByteRange, refuse_overlap, round_up

MAGIC = b"\x7fELF"
AMDGPU = 224
RELOCATABLE = 1
PROGBITS, SYMTAB, NOTE, NOBITS, DYNSYM = 1, 2, 7, 8, 11
SECTION_HEADER = "<IIQQQQIIQQ"
NOTE_HEADER = "<III"

MAX_SECTIONS = 500_000
MAX_SYMBOLS = 1_000_000
MAX_TABLE_BYTES = 128 * MIB

_HEADER = "<4sBBxBB7xHH4x8xQQI2xHHHHH"
_SYMBOL = "<IBxHQQ"
_EXECUTABLE = 4
_FUNCTION = 2
_EXTENDED_INDEX = 0xFFFF


@dataclass(frozen=True)
class Section:
    index: int
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _EXECUTABLE and self.size) and self.type != NOBITS


@dataclass(frozen=True)
class Symbol:
    name: str
    is_function: bool
    section: Section
    offset: int  # in the file
    size: int


@dataclass(frozen=True)
class Note:
    section: Section
    offset: int  # of its header, in the file
    end: int
    owner: bytes
    type: int
    content: ByteRange


class Elf:
    def __init__(self, span: ByteRange) -> None:
        self.span = span
        magic, width, order, self.os_abi, self.abi_version, self.type, self.machine, *rest = (
            span.unpack(_HEADER, 0, "the ELF header")
        )
        if (magic, width, order) != (MAGIC, 2, 1):
            raise BinaryError("not a 64-bit little-endian ELF file, as AMD GPU binaries are")
        self.segments_at, self.sections_at, self.flags, *rest = rest
        self.segment_size, self.segment_count, entry_size, count, self.names_index = rest
        if not self.sections_at or entry_size != struct.calcsize(SECTION_HEADER):
            raise BinaryError("damaged or stripped: the ELF file has no table of sections")
        first = span.unpack(SECTION_HEADER, self.sections_at, "the table of sections")
        count = count or first[5]
        if self.names_index == _EXTENDED_INDEX:
            self.names_index = first[6]
        if count > MAX_SECTIONS:
            raise BinaryError(f"too large: it has over {MAX_SECTIONS:,} sections")
        self.section_table = span.part(
            self.sections_at, count * entry_size, "the table of sections"
        )
        self.sections = self._read_sections()

    def content(self, section: Section) -> ByteRange:
        if section.type in (0, NOBITS):
            return self.span.part(0, 0, "")
        return self.span.part(section.offset, section.size, f"section {section.name[:80]}")

    def symbols(self) -> Iterator[Symbol]:
        """Those that lie in a section's bytes. The full table if it was kept, else the dynamic."""
        tables = [s for kind in (SYMTAB, DYNSYM) for s in self.sections if s.type == kind]
        if not tables:
            return
        entry_size = struct.calcsize(_SYMBOL)
        table = self.content(tables[0]).read("the symbol table", MAX_SYMBOLS * entry_size)
        if len(table) % entry_size or tables[0].link >= len(self.sections):
            raise BinaryError("damaged: the symbol table is malformed")
        names = _Names(self.content(self.sections[tables[0].link]))
        for name_at, info, index, address, size in struct.iter_unpack(_SYMBOL, table):
            if 0 < index < len(self.sections) and self.sections[index].type == PROGBITS:
                section, name = self.sections[index], names.at(name_at)
                inside = address - section.address
                if info & 15 == _FUNCTION or name.endswith(".kd"):
                    self.content(section).part(inside, size, f"the symbol {name[:80]}")
                    yield Symbol(
                        name, info & 15 == _FUNCTION, section, section.offset + inside, size
                    )

    def notes(self) -> Iterator[Note]:
        for section in (s for s in self.sections if s.type == NOTE):
            span, start = self.content(section), 0
            while start < span.size:
                owner_size, size, kind = span.unpack(NOTE_HEADER, start, "a note")
                if not owner_size:  # padding
                    break
                owner = span.part(start + 12, owner_size, "a note").head(32).rstrip(b"\0")
                content_at = start + 12 + round_up(owner_size, 4)
                content = span.part(content_at, size, "a note")
                end = min(content_at + round_up(size, 4), span.size)
                yield Note(
                    section, section.offset + start, section.offset + end, owner, kind, content
                )
                start = end

    def _read_sections(self) -> tuple[Section, ...]:
        table = self.section_table.read("the table of sections", MAX_TABLE_BYTES)
        rows = list(struct.iter_unpack(SECTION_HEADER, table))
        if self.names_index >= len(rows):
            raise BinaryError("damaged: the sections have no names")
        offset, size = rows[self.names_index][4:6]
        names = _Names(self.span.part(offset, size, "the names of the sections"))
        sections = tuple(Section(n, names.at(row[0]), *row[1:7]) for n, row in enumerate(rows))
        refuse_overlap(map(self.content, sections), "sections")
        return sections


class _Names:
    """A string table. Names may share bytes, so their total length is bounded too."""

    def __init__(self, span: ByteRange) -> None:
        self._table = span.read("a string table", MAX_TABLE_BYTES)
        self._room = 4 * len(self._table) + 4 * MIB

    def at(self, offset: int) -> str:
        end = self._table.find(b"\0", offset)
        self._room -= end - offset
        if end < 0 or self._room < 0:
            raise BinaryError("damaged: a string table is malformed")
        return self._table[offset:end].decode(errors="replace")
