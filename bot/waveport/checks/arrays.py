"""A case's arguments as files: seeded values or poison, between two guards."""

import filecmp
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches NumPy the names of bfloat16 and FP8
import numpy as np
from numpy.typing import NDArray

from waveport.checks.dtypes import DTYPES
from waveport.checks.knobs import Setting
from waveport.checks.table import CheckArgument, Shape

GUARD_BYTES = 16384
CHUNK = 2**20  # elements in memory at a time

Array = NDArray[Any]


@dataclass(frozen=True)
class Buffer:
    index: int  # the name of its file: two arguments may differ only in letter case
    name: str
    argument: CheckArgument
    shape: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape) * DTYPES[self.argument.dtype].size

    def file(self, folder: Path) -> Path:
        return folder / str(self.index)

    def returned_size(self) -> int:
        """The driver gives back all of an output, and only the guards of an input."""
        return 2 * GUARD_BYTES + self.size * self.argument.out

    def write(self, folder: Path, values: Setting) -> None:
        before, after = self._guards()
        with self.file(folder).open("wb") as file:
            file.write(before)
            for chunk in self._chunks(values):
                file.write(chunk.tobytes())
            file.write(after)

    def read(self, folder: Path) -> Array:
        # As a byte, so that a value other than 0 and 1, such as the poison, shows.
        dtype = "uint8" if self.argument.dtype == "bool" else self.argument.dtype
        content = np.memmap(self.file(folder), np.uint8, "r")[GUARD_BYTES:-GUARD_BYTES]
        return np.asarray(content).view(dtype).reshape(self.shape)

    def same_in(self, folder: Path, other: Path) -> bool:
        return filecmp.cmp(self.file(folder), self.file(other), shallow=False)

    def overrun(self, folder: Path) -> str | None:
        content = np.memmap(self.file(folder), np.uint8, "r")
        before, after = (np.frombuffer(guard, np.uint8) for guard in self._guards())
        size = DTYPES[self.argument.dtype].size
        if (changed := np.flatnonzero(content[-GUARD_BYTES:] != after)).size:
            length = self.size // size
            first = length + changed[0] // size
            return f"It wrote past the end of {self.name}: element {first}, of {length}."
        if (changed := np.flatnonzero(content[:GUARD_BYTES] != before)).size:
            first = (changed[-1] - GUARD_BYTES) // size
            return f"It wrote before the start of {self.name}: element {first}."
        return None

    def _guards(self) -> tuple[bytes, bytes]:
        """Its own, so that copying past the end of one buffer into another still shows."""
        random = np.random.default_rng(self.index)
        return random.bytes(GUARD_BYTES), random.bytes(GUARD_BYTES)

    def _chunks(self, values: Setting) -> Iterator[Array]:
        dtype = DTYPES[self.argument.dtype]
        seed = [zlib.crc32(str(each).encode()) for each in (values.get("seed", 0), self.name)]
        random = np.random.default_rng(seed)
        low, high = self.argument.range_for(values)
        total = math.prod(self.shape)
        for start in range(0, total, CHUNK):
            count = min(CHUNK, total - start)
            chunk: Array
            match self.argument.fill:
                case None:
                    yield np.full(count, dtype.poison, f"u{dtype.size}")
                    continue
                case "normal":
                    chunk = random.standard_normal(count)
                case "uniform":
                    chunk = random.uniform(low, high, count)
                case "integers":
                    wide = np.int64 if low < 0 else np.uint64
                    chunk = random.integers(int(low), int(high), count, wide)
                case "zeros":
                    chunk = np.zeros(count)
                case "ramp":
                    chunk = np.arange(start, start + count) * self.argument.step
                case "ones":
                    chunk = np.ones(count)
            yield chunk.astype(self.argument.dtype)
