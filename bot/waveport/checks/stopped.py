"""Why a case ended before its outputs could be compared."""

import signal
from collections.abc import Sequence

from waveport.emulator import Event
from waveport.process import Finished
from waveport.results import Status


class StoppedError(Exception):
    def __init__(
        self,
        status: Status,
        reason: str,
        output: str = "",
        *,
        misbehaved: bool = False,
        timed_out: bool = False,
        lacks_header: bool = False,
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason
        self.output = output
        self.misbehaved = misbehaved  # the kernel ran and went wrong: no limit or refusal ended it
        self.timed_out = timed_out
        self.lacks_header = lacks_header  # so a compiler says nothing of the code
        self.events: Sequence[Event] = ()  # what the emulator logged until then


def ending(finished: Finished, timeout: float, memory: int) -> str | None:
    """How a process ended that did not exit by itself, to follow its name."""
    if finished.timed_out:
        return f"was stopped at its time limit of {timeout:g} s"
    if finished.out_of_memory:
        return f"was stopped at its memory limit of {memory / 2**30:.3g} GiB"
    if finished.returncode < 0:
        number = -finished.returncode
        return f"was killed by signal {number} ({signal.strsignal(number)})"
    return None
