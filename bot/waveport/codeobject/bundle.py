"""Clang's offload bundles, plain and compressed, as its ClangOffloadBundler page lays them out."""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import zstandard

from waveport.codeobject.span import MIB, BinaryError, ByteRange, refuse_overlap

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"

MAX_ENTRIES = 1000
MAX_UNPACKED_BYTES = 2048 * MIB

_MAX_ID_BYTES = 1000
_MAX_WINDOW_BYTES = 256 * MIB
_SIZES_BY_VERSION = {1: "<I8s", 2: "<II8s", 3: "<QQ8s"}  # [total,] unpacked, start of the MD5
_ZLIB, _ZSTD = 0, 1
# Neither library bounds what one call gives back, so the input does: zstd can make 128 KiB of
# 4 bytes, and zlib about 1 KiB of each.
_STEP_BYTES = {_ZLIB: 16384, _ZSTD: 1024}


@dataclass(frozen=True)
class Bundle:
    entries: tuple[tuple[str, ByteRange], ...]  # by id, as "hipv4-amdgcn-amd-amdhsa--gfx942"
    size: int


def read_bundle(span: ByteRange) -> Bundle:
    """`span` starts with the bundle, and may go on past its end."""
    (count,) = span.unpack("<Q", len(MAGIC), "the bundle's header")
    if count > MAX_ENTRIES:
        raise BinaryError(f"damaged or too large: a bundle claims {count:,} entries")
    entries, position, end = [], len(MAGIC) + 8, 0
    for _ in range(count):
        offset, size, id_size = span.unpack("<QQQ", position, "the bundle's header")
        named = span.part(position + 24, id_size, "the id of a bundle entry")
        name = named.head(_MAX_ID_BYTES).decode(errors="replace")
        position += 24 + id_size
        if size:
            entries.append((name, span.part(offset, size, f"the bundle entry {name[:80]}")))
            end = max(end, offset + size)
    refuse_overlap((content for _, content in entries), "the entries of a bundle")
    return Bundle(tuple(entries), max(position, end))


def unpack(span: ByteRange, into: IO[bytes], allowance: int) -> tuple[ByteRange, int]:
    """The bundle inside the compressed one that starts `span`, and the compressed one's size."""
    version, method = span.unpack("<HH", 4, "the compressed bundle's header")
    if version not in _SIZES_BY_VERSION or method not in _STEP_BYTES:
        raise BinaryError(f"a compressed bundle of unknown version {version} or method {method}")
    layout = _SIZES_BY_VERSION[version]
    *total, size, digest = span.unpack(layout, 8, "the compressed bundle's header")
    if size > (limit := min(allowance, MAX_UNPACKED_BYTES)):
        raise BinaryError(
            f"too large: a compressed bundle unpacks to {size // MIB:,} MiB, "
            f"over the limit of {limit // MIB:,} MiB"
        )
    start = 8 + struct.calcsize(layout)
    packed = span.part(start, (total[0] if total else span.size) - start, "the compressed bundle")
    checksum, end = hashlib.md5(usedforsecurity=False), start
    for piece, used in _inflate(packed, method):
        if into.tell() + len(piece) > size:
            raise BinaryError("damaged: a compressed bundle is larger than its header says")
        into.write(piece)
        checksum.update(piece)
        end += used
    if into.tell() != size or not checksum.digest().startswith(digest):
        raise BinaryError("damaged: a compressed bundle does not match its checksum")
    unpacked = ByteRange(into, 0, size)
    if unpacked.head(len(MAGIC)) != MAGIC:
        raise BinaryError("the compressed data is not a bundle of binaries")
    return unpacked, total[0] if total else end


def _inflate(packed: ByteRange, method: int) -> Iterator[tuple[bytes, int]]:
    """Each piece of output, with how much input it took."""
    zstd = zstandard.ZstdDecompressor(max_window_size=_MAX_WINDOW_BYTES)
    stream = zlib.decompressobj() if method == _ZLIB else zstd.decompressobj()
    try:
        for chunk in packed.chunks(_STEP_BYTES[method]):
            yield stream.decompress(chunk), len(chunk) - len(stream.unused_data)
            if stream.eof:
                return
    except (zlib.error, zstandard.ZstdError) as error:
        raise BinaryError(f"damaged: a compressed bundle does not unpack ({error})") from None
    raise BinaryError("truncated: a compressed bundle ends early")
