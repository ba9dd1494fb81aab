"""Whose turn it is to work. A job that waits, for a retry or a rate limit, takes up no place."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from waveport.server.limits import Holds

# For DBOS to record the end of the last job. One that it misses is repeated, and writes nothing.
RECORDING_SECONDS = 0.5


class WorkerSlots:
    """Belongs to the jobs' event loop, but for `drain`."""

    def __init__(self, places: int, holds: Holds) -> None:
        self.working = 0
        self.draining = False
        self._size = places
        self._holds = holds
        self._places = asyncio.Semaphore(places)
        # However long one installation's backlog, only so much of it stands ahead of another's job.
        self._lines: WeakValueDictionary[int, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, installation: int) -> AsyncIterator[None]:
        line = self._lines.setdefault(installation, asyncio.Semaphore(self._size))
        while True:
            await asyncio.sleep(self._delay(installation))
            async with line, self._places:
                self.working += 1
                try:
                    if not self._delay(installation):
                        yield
                        return
                finally:
                    self.working -= 1

    def drain(self, seconds: float) -> None:
        """Gives no more turns, and waits so long for those that were given."""
        self.draining = True
        deadline = time.monotonic() + seconds
        if self.working:
            while self.working and time.monotonic() < deadline:
                time.sleep(0.05)
            time.sleep(RECORDING_SECONDS)

    def _delay(self, installation: int) -> float:
        return 60 if self.draining else self._holds.seconds_left(installation)
