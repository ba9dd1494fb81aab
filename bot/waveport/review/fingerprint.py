"""How a finding is known again on a later push. No part depends on a line number."""

import re
from dataclasses import dataclass
from hashlib import sha256

PATTERN = r"([0-9a-f]{8})\.([0-9a-f]{12})\.([0-9a-f]{12})"


@dataclass(frozen=True)
class Fingerprint:
    """Posted comments hold these, so what goes into each part must stay as it is."""

    file: str  # the file that the comment stands in, by its name in the base
    cause: str  # the rule and the cause: outlives edits to the line, and the fix of one effect
    code: str  # the rule and the shape of the function: outlives a rename of the cause

    def __str__(self) -> str:
        return f"{self.file}.{self.cause}.{self.code}"

    @classmethod
    def parse(cls, text: str) -> "Fingerprint | None":
        match = re.fullmatch(PATTERN, text)
        return cls(*match.groups()) if match else None


def file_digest(path: str) -> str:
    return digest(path)[:8]


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:12]
