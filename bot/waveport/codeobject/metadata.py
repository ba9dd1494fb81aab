"""The MessagePack note that describes the kernels.

It is taken apart a level at a time: unpacked whole, a megabyte of it can fill a gigabyte.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgpack

from waveport.codeobject.elf import Note
from waveport.codeobject.span import MIB, BinaryError

MAX_KERNELS = 100_000
MAX_NOTE_BYTES = 128 * MIB

KERNELS = "amdhsa.kernels"
TARGET = "amdhsa.target"

_NT_AMDGPU_METADATA = 32
_MAX_KEYS = 100
_MAX_TEXT_BYTES = MIB

Fields = Mapping[str, bytes]  # the values are still packed


def is_metadata(note: Note) -> bool:
    return (note.owner, note.type) == (b"AMDGPU", _NT_AMDGPU_METADATA)


def fields_of_note(note: Note) -> dict[str, bytes]:
    return fields(note.content.read("the metadata", MAX_NOTE_BYTES))


def fields(packed: bytes) -> dict[str, bytes]:
    with _reading(packed) as reader:
        count = _at_most(reader.read_map_header(), _MAX_KEYS, "keys in a table")
        return {text(_next(reader, packed)): _next(reader, packed) for _ in range(count)}


def items(packed: bytes | None) -> list[bytes]:
    if packed is None:
        return []
    with _reading(packed) as reader:
        count = _at_most(reader.read_array_header(), MAX_KERNELS, "kernels")
        return [_next(reader, packed) for _ in range(count)]


def text(packed: bytes | None) -> str:
    value = _scalar(packed)
    if not isinstance(value, str):
        raise BinaryError("damaged: a name is missing from the metadata")
    return value


def number(table: Fields, key: str, default: int | None = None) -> int:
    value = _scalar(table[key]) if key in table else default
    if not isinstance(value, int) or value < 0:
        raise BinaryError(f"damaged: the metadata gives no number for {key}")
    return int(value)


def pack_fields(table: Fields) -> bytes:
    header: bytes = msgpack.Packer().pack_map_header(len(table))
    return header + b"".join(pack_text(key) + value for key, value in table.items())


def pack_items(packed: list[bytes]) -> bytes:
    header: bytes = msgpack.Packer().pack_array_header(len(packed))
    return header + b"".join(packed)


def pack_text(value: str) -> bytes:
    return bytes(msgpack.packb(value))


def _scalar(packed: bytes | None) -> object:
    if packed is None or len(packed) > _MAX_TEXT_BYTES:
        return None
    try:
        return msgpack.unpackb(packed, max_array_len=0, max_map_len=0)
    except (ValueError, msgpack.UnpackException):
        return None


def _next(reader: msgpack.Unpacker, packed: bytes) -> bytes:
    start = reader.tell()
    reader.skip()
    return packed[start : reader.tell()]


def _at_most(count: int, limit: int, what: str) -> int:
    if count > limit:
        raise BinaryError(f"damaged or too large: the metadata has over {limit:,} {what}")
    return count


@contextmanager
def _reading(packed: bytes) -> Iterator[msgpack.Unpacker]:
    reader = msgpack.Unpacker(max_buffer_size=max(len(packed), 1))
    try:
        reader.feed(packed)
        yield reader
    except (ValueError, msgpack.UnpackException):
        raise BinaryError("damaged: the metadata is not valid MessagePack") from None
