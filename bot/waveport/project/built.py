"""Whether an AMD build compiles a file, and what says so."""

from dataclasses import dataclass
from enum import StrEnum


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"  # the file is judged as if it were built


@dataclass(frozen=True)
class Built:
    answer: Answer
    reason: str  # completes "because …"
    path: str | None = None  # the file that says so
    line: int | None = None
