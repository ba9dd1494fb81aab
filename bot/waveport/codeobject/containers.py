"""Finds the code objects in a file, and holds one of them in memory at a time."""

import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waveport.codeobject import bundle, elf
from waveport.codeobject.model import MAX_OBJECT_BYTES, CodeObject, UnreadableError, read_object
from waveport.codeobject.span import MIB, BinaryError, ByteRange, round_up

MAX_FILE_BYTES = 4096 * MIB
MAX_PARTS = 100_000
MAX_EXPANSION = 200  # of the file's size, for all its compressed bundles together
FREE_EXPANSION_BYTES = 64 * MIB

_ARCHIVE = b"!<arch>\n"
_OFFLOAD_BINARY = b"\x10\xff\x10\xad"
_HSA_ELF = re.compile(rb"\x7fELF\x02\x01\x01\x40.{10}\xe0\x00", re.DOTALL)
_MAX_FALSE_STARTS = 20
_BITCODE = "LLVM bitcode, which is not yet compiled for a GPU"
_FOREIGN = {
    b"BC\xc0\xde": _BITCODE,
    b"\x03\x02\x23\x07": "SPIR-V, which is not yet compiled for a GPU",
    b"\x50\xed\x55\xba": "an NVIDIA fat binary",
    b"MZ": "a Windows program",
    b"!<thin>": "a thin archive, which only names its members",
}


@dataclass(frozen=True)
class Embedded:
    place: str  # where it lies, in words; "" for the file itself
    group: int  # builds of one source for several GPUs have the same
    object: CodeObject


@dataclass(frozen=True)
class Unread:
    place: str
    reason: str


def code_objects(path: Path) -> Iterator[Embedded | Unread]:
    """Raises `BinaryError`, also where the file turns out to hold no code object."""
    found, reason = False, ""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BinaryError("not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise BinaryError(f"too large: the limit is {MAX_FILE_BYTES // MIB:,} MiB")
        with path.open("rb") as file:
            for each in _Walk(status.st_size).file(ByteRange(file, 0, status.st_size)):
                if isinstance(each, Unread):
                    reason = f" that can be read, only {each.reason}"
                found |= isinstance(each, Embedded)
                yield each
    except OSError as error:
        raise BinaryError(error.strerror or str(error)) from None
    if not found:
        raise BinaryError(f"it holds no AMD GPU code object{reason}")


class _Walk:
    def __init__(self, file_size: int) -> None:
        self._allowance = FREE_EXPANSION_BYTES + MAX_EXPANSION * file_size
        self._parts = 0

    def file(self, span: ByteRange) -> Iterator[Embedded | Unread]:
        if span.head(len(_ARCHIVE)) == _ARCHIVE:
            return self._archive(span)
        if not _is_binary(span):
            kind = _foreign_kind(span) if span.size else "empty"
            raise BinaryError(
                "not an AMD GPU code object, an offload bundle or an ELF file that embeds them"
                + (f": it is {kind}" if kind else "")
            )
        return self._binary(span, "")

    def _next_part(self) -> int:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise BinaryError(f"too large: it has over {MAX_PARTS:,} parts")
        return self._parts

    def _archive(self, span: ByteRange) -> Iterator[Embedded | Unread]:
        position = len(_ARCHIVE)
        while position < span.size:
            self._next_part()
            name, size = span.unpack("16s32x10s2x", position, "the header of an archive member")
            if not size.strip().isdigit():
                raise BinaryError("damaged: an archive member has no size")
            member = span.part(position + 60, int(size), "an archive member")
            if _is_binary(member):
                label = name.decode(errors="replace").partition("/")[0] or f"byte {position}"
                yield from self._binary(member, f"member {label.strip()}")
            position += 60 + round_up(member.size, 2)

    def _binary(self, span: ByteRange, place: str) -> Iterator[Embedded | Unread]:
        if span.head(4) != elf.MAGIC:
            yield from self._bundles(span, place)
        elif (host := elf.Elf(span)).machine == elf.AMDGPU:
            yield self._object(span, place, self._next_part())
        else:
            yield from self._host(host, place)

    def _host(self, host: elf.Elf, place: str) -> Iterator[Embedded | Unread]:
        group = self._next_part()
        for section in host.sections:
            content, inside = host.content(section), _within(place, section.name)
            if section.name == ".hip_fatbin":
                yield from self._bundles(content, inside)
            elif section.name.startswith(bundle.MAGIC.decode()) and "amdgcn" in section.name:
                yield self._object(content, inside, group)
            elif section.name == ".llvm.offloading" and content.head(4) == _OFFLOAD_BINARY:
                yield Unread(inside, "device code that is not yet linked")
            elif section.name == ".nv_fatbin":
                yield Unread(inside, "code for NVIDIA GPUs")
            elif section.name.startswith((".rodata", ".data", ".lrodata", ".ldata")):
                yield from self._arrays(content, inside)

    def _bundles(self, span: ByteRange, place: str) -> Iterator[Embedded | Unread]:
        """A linker puts the bundles of all its inputs in a row, with zeros between them."""
        rest = _past_zeros(span)
        while rest.size:
            group = self._next_part()
            if rest.head(4) == bundle.COMPRESSED_MAGIC:
                with tempfile.TemporaryFile() as scratch:
                    unpacked, size = bundle.unpack(rest, scratch, self._allowance)
                    self._allowance -= unpacked.size
                    yield from self._entries(bundle.read_bundle(unpacked), place, group)
            elif rest.head(len(bundle.MAGIC)) == bundle.MAGIC:
                plain = bundle.read_bundle(rest)
                size = plain.size
                yield from self._entries(plain, place, group)
            else:
                raise BinaryError(f"damaged: no bundle starts at byte {rest.start:,}")
            rest = _past_zeros(rest.after(size))

    def _entries(self, found: bundle.Bundle, place: str, group: int) -> Iterator[Embedded | Unread]:
        for name, content in found.entries:
            if not name.startswith("host-"):
                yield self._object(content, _within(place, name), group)

    def _arrays(self, span: ByteRange, place: str) -> Iterator[Embedded | Unread]:
        """Code objects that a program keeps as plain data, to load them itself."""
        end = false_starts = 0
        for base in range(0, span.size, MIB):
            for match in _HSA_ELF.finditer(span.after(base).head(MIB + 19)):
                start, found = base + match.start(), None
                if start < end:
                    continue
                with suppress(BinaryError):
                    inner = elf.Elf(span.after(start))
                    parts = (inner.section_table, *map(inner.content, inner.sections))
                    end = max(part.start + part.size for part in parts) - span.start
                    content = span.part(start, end - start, "a code object")
                    found = self._object(content, f"{place}+{start:#x}", self._parts)
                if found:
                    yield found
                elif (false_starts := false_starts + 1) > _MAX_FALSE_STARTS:
                    raise BinaryError(f"damaged: {place[:80]} holds many broken code objects")

    def _object(self, span: ByteRange, place: str, group: int) -> Embedded | Unread:
        self._next_part()
        if kind := _foreign_kind(span):
            return Unread(place, kind)
        try:
            return Embedded(place, group, read_object(span.read("a code object", MAX_OBJECT_BYTES)))
        except UnreadableError as error:
            return Unread(place, str(error))
        except BinaryError as error:
            raise BinaryError(f"{error} (in {place[:200]})" if place else str(error)) from None


def _is_binary(span: ByteRange) -> bool:
    return span.head(len(bundle.MAGIC)).startswith(
        (elf.MAGIC, bundle.MAGIC, bundle.COMPRESSED_MAGIC)
    )


def _foreign_kind(span: ByteRange) -> str | None:
    head = span.head(8)
    return next((kind for magic, kind in _FOREIGN.items() if head.startswith(magic)), None)


def _within(outer: str, inner: str) -> str:
    return f"{outer}, {inner}" if outer else inner


def _past_zeros(span: ByteRange) -> ByteRange:
    skipped = 0
    for chunk in span.chunks(16384):
        rest = chunk.lstrip(b"\0")
        skipped += len(chunk) - len(rest)
        if rest:
            break
    return span.after(skipped)
