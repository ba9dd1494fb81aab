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
    size: int = 0  # as announced, or as received where that is more
    evicted: bool = False


class Bodies:
    """When they outgrow the bound, the largest gives way. A usual delivery is tens of KB."""

    def __init__(self) -> None:
        self._readings: set[_Reading] = set()
        self._held = 0

    async def read(self, chunks: AsyncIterator[bytes], announced: int | None = None) -> bytes:
        """Raises an HTTPException, after which GitHub's delivery can be asked for again."""
        reading = _Reading(asyncio.timeout(BODY_SECONDS))
        try:
            async with reading.deadline:
                self._readings.add(reading)
                # Refusing before it is read keeps a flood from slowing the real deliveries.
                self._make_room(reading, min(announced or 0, MAX_BODY_BYTES))
                async for chunk in chunks:
                    if not reading.evicted:
                        reading.content += chunk
                        self._make_room(reading, len(reading.content))
                if not reading.evicted:
                    return bytes(reading.content)
        except TimeoutError:
            if not reading.evicted:
                detail = f"The body did not arrive within {BODY_SECONDS} s"
                raise HTTPException(detail, status_code=408, headers=HANG_UP) from None
        finally:
            self._release(reading)
        raise HTTPException("Too many large bodies at once", status_code=503, headers=HANG_UP)

    def _make_room(self, reading: _Reading, size: int) -> None:
        growth = max(size - reading.size, 0)
        reading.size += growth
        self._held += growth
        while self._held > MAX_HELD_BYTES:
            largest = max(self._readings, key=lambda each: (each.size, -len(each.content)))
            self._release(largest)
            largest.evicted = True
            if not largest.deadline.expired():
                largest.deadline.reschedule(0)

    def _release(self, reading: _Reading) -> None:
        self._readings.discard(reading)
        self._held -= reading.size
        reading.size = 0
        reading.content.clear()
