"""What one file, and one review, may cost. Past a limit a file is skipped, with the reason."""

import atexit
import gc
import io
import mmap
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

MIB = 2**20

SECONDS_PER_FILE = 8.0
BYTES_PER_FILE = 200 * MIB
MAX_LINE_BYTES = 100_000
MAX_MACRO_TOKENS = 100_000  # handled in expanding one function or condition
MAX_ADDED_TOKENS = 30_000  # in all of a file, beyond what is ordinary for a macro's use
MAX_HEADERS = 1_000
MAX_LOOKUPS = 500_000
_TOKENS_FOR_A_BYTE = 20
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000  # at the default of 700, collecting takes far longer
_COLLECTIONS_BEFORE_AN_OLDER_ONE = 50


class UnanalysableError(Exception):
    """The message completes "skipped: …"."""


class OverBudgetError(UnanalysableError):
    """Other files have used up what this one needed."""


class StoppedError(BaseException):
    """Nobody waits for the result any more. Like an interrupt, it is no fault to be contained."""


class Deadline:
    """Counts this thread's CPU time, so that a busy machine does not change the findings."""

    def __init__(self, seconds: float = SECONDS_PER_FILE, memory: int = BYTES_PER_FILE) -> None:
        self._seconds = seconds
        self._memory = memory
        self._end = time.thread_time() + seconds
        self._most_resident = _resident_bytes() + memory
        self._next_reading = 0.0
        self._ticks = 0
        self._tokens = 0

    def passed(self) -> bool:
        return time.thread_time() > self._end

    def used_much_memory(self) -> bool:
        return _resident_bytes() > self._most_resident - self._memory * 3 // 4

    def overrun(self) -> str:
        """The limit that was passed, in words, if one was."""
        now = time.thread_time()
        if now > self._end:
            return f"took longer than the limit of {self._seconds:g} seconds"
        if now >= self._next_reading:
            if _resident_bytes() > self._most_resident:
                return f"needed more than the limit of {self._memory // MIB} MiB of memory"
            self._next_reading = now + _SECONDS_BETWEEN_READINGS
        return ""

    def check(self) -> None:
        check_budget()
        if reason := self.overrun():
            raise UnanalysableError(reason)

    def grow(self, tokens: int, source_bytes: int) -> None:
        """Counts what macros add to the code that is read, which costs far more than its text."""
        self._tokens += max(0, tokens - _TOKENS_FOR_A_BYTE * source_bytes)
        if self._tokens > MAX_ADDED_TOKENS:
            raise UnanalysableError(f"macros expand past the limit of {MAX_ADDED_TOKENS:,} tokens")

    def tick(self, steps: int = 1) -> None:
        """A check that is cheap enough for inner loops."""
        self._ticks += steps
        if self._ticks >= 256:
            self._ticks = 0
            self.check()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work that serves the whole project, which one file happens to ask for first."""
        started, resident = time.thread_time(), _resident_bytes()
        yield
        self._end += time.thread_time() - started
        self._most_resident += max(_resident_bytes() - resident, 0)


_SECONDS_BETWEEN_READINGS = 0.05
_budgets: ContextVar[tuple[Deadline, ...]] = ContextVar("budgets", default=())
_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


@contextmanager
def budget(seconds: float, memory: int) -> Iterator[None]:
    """Bounds all the analysis in the block together, within any budget around it."""
    token = _budgets.set((*_budgets.get(), Deadline(seconds, memory)))
    try:
        yield
    finally:
        _budgets.reset(token)


@contextmanager
def stopped_at_the_end() -> Iterator[None]:
    """Analysis that the block has started, on any thread, raises `StoppedError` once it is left."""
    stop = Event()
    token = _stop.set(stop)
    try:
        yield
    finally:
        stop.set()
        _stop.reset(token)


def check_budget() -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise StoppedError
    for deadline in _budgets.get():
        if reason := deadline.overrun():
            raise OverBudgetError(f"the review {reason}")


def collect_seldom() -> None:
    """For a command whose model of the project lives about as long as it does."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, _COLLECTIONS_BEFORE_AN_OLDER_ONE)
    atexit.register(gc.freeze)  # or Python would take the whole model apart as it exits


def _resident_bytes() -> int:
    """Of the whole process. Only Linux tells it this cheaply; elsewhere memory has no limit."""
    if sys.platform != "linux":
        return 0
    with io.FileIO("/proc/self/statm") as file:
        return int(file.read(64).split()[1]) * mmap.PAGESIZE
