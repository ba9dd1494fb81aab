"""What a program's runtime wrote to the file that `LOG` names, a JSON object to a line."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

# The runtime's settings, as names of environment variables.
LOG = "WAVEPORT_EMULATOR_LOG"
RACES = "WAVEPORT_EMULATOR_RACES"  # 0 switches the search off
ORDER = "WAVEPORT_EMULATOR_ORDER"  # which of blocks, waves and lanes run last to first
LINES = "WAVEPORT_EMULATOR_LINES"  # 1 logs which lines ran
QUIET = "WAVEPORT_EMULATOR_QUIET"  # 1 leaves out the notes on progress
MOST_THREADS = "WAVEPORT_EMULATOR_MOST_THREADS"  # a larger launch is not emulated
HOST_POINTERS = "WAVEPORT_EMULATOR_HOST_POINTERS"  # 1 lets kernels use any memory


class EventKind(StrEnum):
    KERNEL = "kernel"  # one ran; the text is its name
    LINES_RUN = "lines-run"
    LINES_NOT_RUN = "lines-not-run"
    PUBLISHED = "published"  # a fence ordered two blocks, which in another order it may not
    # These end the run, or spoil it.
    FAULT = "fault"
    REFUSED = "refused"
    NOT_EMULATED = "not-emulated"
    NOT_BUILT = "not-built"
    # These are worth a warning.
    RACE = "race"
    SHIFT = "shift"
    # These are common in sound code, and may explain a wrong result.
    VOLATILE_RACE = "volatile-race"
    UNWRITTEN_READ = "unwritten-read"
    STRAY_READ = "stray-read"

    @property
    def warns(self) -> bool:
        return self in (EventKind.RACE, EventKind.SHIFT)

    @property
    def explains(self) -> bool:
        clues = (EventKind.VOLATILE_RACE, EventKind.UNWRITTEN_READ, EventKind.STRAY_READ)
        return self.warns or self in clues


@dataclass(frozen=True)
class Event:
    kind: EventKind
    text: str
    places: tuple[str, ...] = ()  # "path:line"; a race's second is the earlier access
    order: str = ""  # of a race: the value of `ORDER` that shows whether it matters, if any
    pid: int = 0

    @property
    def sentence(self) -> str:
        return f"{self.places[0]}: {self.text}" if self.places else self.text


def read_log(path: Path) -> list[Event]:
    """The program may have been killed in the middle of a line, or before its first."""
    events = []
    with suppress(FileNotFoundError):
        for line in os.fsdecode(path.read_bytes()).split("\n"):
            with suppress(ValueError, KeyError, TypeError):
                said = json.loads(line)
                kind, places = EventKind(said["kind"]), tuple(said["places"])
                events.append(Event(kind, said["text"], places, said["order"], said["pid"]))
    return events


def lines_of(events: Iterable[Event], kind: EventKind) -> set[tuple[Path, int]]:
    """For `LINES_RUN` or `LINES_NOT_RUN`. A line with several basic blocks can be in both."""
    rows = {row for event in events if event.kind is kind for row in event.text.split("\n")}
    return {
        (Path(path), int(line))
        for path, _, lines in (row.rpartition(":") for row in rows)
        for line in lines.split(",")
        if line.isdecimal()
    }
