"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal

Subject = Literal[
    "credentials", "permissions", "webhook", "runner workflow", "database", "LLM", "toolchain"
]


@dataclass(frozen=True)
class Diagnosis:
    """Its texts may quote GitHub or a repository, and never hold a secret."""

    subject: Subject
    status: Literal["ok", "warning", "failed", "skipped"]
    found: str
    remedy: str = ""
