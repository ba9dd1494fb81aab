"""How an emulated build or run can end."""

import re
import signal
from dataclasses import dataclass
from pathlib import Path

from waveport.emulator.log import EventKind

_REPORT = re.compile(
    r"^waveport-emulator: (fault|refused|not-emulated|not-built): (.+)$", re.MULTILINE
)
_PROGRESS = re.compile(r"^waveport-emulator: (working|stalled)$", re.MULTILINE)
_NOT_EMULATED_STATUS = 97


@dataclass(frozen=True)
class Built:
    program: Path
    depends_on: tuple[Path, ...]


@dataclass(frozen=True)
class BuildFailed:
    """The code does not compile."""

    output: str


@dataclass(frozen=True)
class NotEmulated:
    """Nothing is known about the code, for or against."""

    reason: str


@dataclass(frozen=True)
class Fault:
    """The code did what a GPU would refuse, trap on or hang on."""

    reason: str
    refused: bool = False  # a launch broke one of the device's limits


class BuildStoppedError(Exception):
    def __init__(self, outcome: BuildFailed | NotEmulated) -> None:
        self.outcome = outcome


def why_stopped(returncode: int, output: str) -> NotEmulated | BuildFailed | Fault | None:
    """What the emulator said in a program's output. A refused launch leaves the status at 0."""
    if report := _REPORT.search(output):
        kind, reason = report.groups()
        if kind == EventKind.NOT_BUILT:
            return BuildFailed(reason)
        if kind == EventKind.NOT_EMULATED:
            return NotEmulated(reason)
        return Fault(reason, refused=kind == EventKind.REFUSED)
    if returncode == -signal.SIGKILL and _PROGRESS.findall(output)[-1:] == ["working"]:
        return NotEmulated(
            "the case is too large to emulate within its limits: blocks were still finishing when"
            " it was stopped. Make it smaller, or raise `timeout`"
        )
    if returncode == _NOT_EMULATED_STATUS:
        return NotEmulated("the program reached something that the emulator cannot model")
    return None
