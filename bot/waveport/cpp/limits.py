"""What one file may cost. Past a limit it is skipped, with the reason."""

import time

SECONDS_PER_FILE = 10.0
MAX_LINE_BYTES = 100_000
MAX_MACRO_TOKENS = 100_000
MAX_HEADERS = 1_000
MAX_LOOKUPS = 500_000


class UnanalysableError(Exception):
    """The message completes "skipped: …"."""


class Deadline:
    """Counts this thread's CPU time, so that a busy machine does not change the findings."""

    def __init__(self, seconds: float = SECONDS_PER_FILE) -> None:
        self._seconds = seconds
        self._end = time.thread_time() + seconds
        self._ticks = 0

    def passed(self) -> bool:
        return time.thread_time() > self._end

    def check(self) -> None:
        if self.passed():
            raise UnanalysableError(f"took longer than the limit of {self._seconds:g} seconds")

    def tick(self) -> None:
        """A check that is cheap enough for inner loops."""
        self._ticks += 1
        if not self._ticks % 256:
            self.check()
