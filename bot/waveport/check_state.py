"""What a check run shows. `report/` words it and `github/` writes it."""

from dataclasses import dataclass
from typing import Literal

Stage = Literal[
    "queued",
    "in_progress",
    "success",
    "neutral",
    "failure",
    "cancelled",
    "skipped",
    "action_required",
]


@dataclass(frozen=True)
class Button:
    identifier: str
    label: str
    description: str


@dataclass(frozen=True)
class CheckState:
    stage: Stage  # a status, or the conclusion of a completed check
    title: str
    summary: str
    url: str = ""
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True)
class Annotation:
    """As GitHub's API names its keys. The texts are shown plain."""

    path: str
    start_line: int
    end_line: int
    annotation_level: Literal["failure", "warning"]
    title: str
    message: str
