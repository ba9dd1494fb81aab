"""What one file may cost. Past a limit it is skipped, with the reason."""

import time

SECONDS_PER_FILE = 8.0
MAX_LINE_BYTES = 100_000
MAX_MACRO_TOKENS = 100_000  # handled in expanding one function or condition
MAX_ADDED_TOKENS = 30_000  # in all of a file, beyond what is ordinary for a macro's use
MAX_HEADERS = 1_000
MAX_LOOKUPS = 500_000
_TOKENS_FOR_A_BYTE = 20


class UnanalysableError(Exception):
    """The message completes "skipped: …"."""


class Deadline:
    """Counts this thread's CPU time, so that a busy machine does not change the findings."""

    def __init__(self, seconds: float = SECONDS_PER_FILE) -> None:
        self._seconds = seconds
        self._end = time.thread_time() + seconds
        self._ticks = 0
        self._tokens = 0

    def passed(self) -> bool:
        return time.thread_time() > self._end

    def check(self) -> None:
        if self.passed():
            raise UnanalysableError(f"took longer than the limit of {self._seconds:g} seconds")

    def grow(self, tokens: int, source_bytes: int) -> None:
        """Counts what macros add to the code that is read, which costs far more than its text."""
        self._tokens += max(0, tokens - _TOKENS_FOR_A_BYTE * source_bytes)
        if self._tokens > MAX_ADDED_TOKENS:
            raise UnanalysableError(f"macros expand past the limit of {MAX_ADDED_TOKENS:,} tokens")

    def tick(self) -> None:
        """A check that is cheap enough for inner loops."""
        self._ticks += 1
        if not self._ticks % 256:
            self.check()
