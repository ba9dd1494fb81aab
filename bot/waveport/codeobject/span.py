"""A stretch of a file. Every size in a binary is a claim, so each read is checked against it."""

import io
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any, Self

MIB = 2**20


class BinaryError(Exception):
    """The file is truncated, damaged, foreign or too large. The message may quote it."""


@dataclass(frozen=True)
class ByteRange:
    file: IO[bytes]
    start: int
    size: int

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(io.BytesIO(content), 0, len(content))

    def part(self, offset: int, size: int, what: str) -> "ByteRange":
        if offset < 0 or size < 0 or offset + size > self.size:
            raise BinaryError(
                f"truncated or damaged: {what} would be bytes {offset:,} to {offset + size:,} "
                f"of {self.size:,}"
            )
        return ByteRange(self.file, self.start + offset, size)

    def after(self, offset: int) -> "ByteRange":
        offset = min(offset, self.size)
        return ByteRange(self.file, self.start + offset, self.size - offset)

    def head(self, size: int) -> bytes:
        self.file.seek(self.start)
        return self.file.read(min(size, self.size))

    def read(self, what: str, limit: int) -> bytes:
        if self.size > limit:
            raise BinaryError(f"too large: {what} is over the limit of {limit // MIB:,} MiB")
        return self.head(self.size)

    def unpack(self, layout: str, offset: int, what: str) -> tuple[Any, ...]:
        size = struct.calcsize(layout)
        return struct.unpack(layout, self.part(offset, size, what).head(size))

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self.after(offset).head(size) for offset in range(0, self.size, size))


def refuse_overlap(spans: Iterable[ByteRange], what: str) -> None:
    """Parts that share bytes would let a small file cost as much as a huge one."""
    ordered = sorted((span.start, span.size) for span in spans if span.size)
    if any(start + size > following for (start, size), (following, _) in pairwise(ordered)):
        raise BinaryError(f"damaged: {what} overlap")


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
