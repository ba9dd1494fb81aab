"""Reading bodies from anyone: each has a deadline, and all share one bound."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from litestar.exceptions import HTTPException

MAX_BODY_BYTES = 26 * 2**20  # GitHub sends up to 25 MB
MAX_HELD_BYTES = 2 * MAX_BODY_BYTES
BODY_SECONDS = 10  # by then GitHub has given up

HANG_UP = {"Connection": "close"}  # or the rest of a refused body would still be read


@dataclass(eq=False)
class _Reading:
    deadline: asyncio.Timeout
    content: bytearray = field(default_factory=bytearray)
    evicted: bool = False


class Bodies:
    """When they outgrow the bound, the largest gives way. A usual delivery is tens of KB."""

    def __init__(self) -> None:
        self._readings: set[_Reading] = set()
        self._held = 0

    async def read(self, chunks: AsyncIterator[bytes]) -> bytes:
        """Raises an HTTPException, after which GitHub's delivery can be asked for again."""
        reading = _Reading(asyncio.timeout(BODY_SECONDS))
        try:
            async with reading.deadline:
                self._readings.add(reading)
                async for chunk in chunks:
                    self._add(reading, chunk)
                if not reading.evicted:
                    return bytes(reading.content)
        except TimeoutError:
            if not reading.evicted:
                detail = f"The body did not arrive within {BODY_SECONDS} s"
                raise HTTPException(detail, status_code=408, headers=HANG_UP) from None
        finally:
            self._release(reading)
        raise HTTPException("Too many large bodies at once", status_code=503, headers=HANG_UP)

    def _add(self, reading: _Reading, chunk: bytes) -> None:
        if reading.evicted:
            return
        reading.content += chunk
        self._held += len(chunk)
        while self._held > MAX_HELD_BYTES:
            largest = max(self._readings, key=lambda each: len(each.content))
            self._release(largest)
            largest.evicted = True
            if not largest.deadline.expired():
                largest.deadline.reschedule(0)

    def _release(self, reading: _Reading) -> None:
        self._readings.discard(reading)
        self._held -= len(reading.content)
        reading.content.clear()
