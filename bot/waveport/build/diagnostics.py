"""Clang's errors, each with the places that led to it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_PLACED = re.compile(r"(.+?):(\d+):(?:\d+:)? (fatal error|error|note|warning|remark): (.*)")
_UNPLACED = re.compile(r"(?:[\w.+-]+: )?(?:fatal )?error: (.*)")
_LEADS_HERE = re.compile(r"in instantiation of|expanded from|called by|in call to|while |in [a-z]")
_MISSING = re.compile(r"'(.+)' file not found")
_FROM_BACK_END = re.compile(r"error in backend|<unknown>|<inline asm>|.* exceeds limit")
_AFTERMATH = re.compile(r"too many errors emitted|cannot compile inline asm|.*command failed")


class Place(NamedTuple):
    path: str  # below the project's top, or else as the compiler wrote it
    line: int


@dataclass
class Diagnostic:
    message: str
    trail: list[Place] = field(default_factory=list)  # where it stands, then how it got there
    mentions: list[Place] = field(default_factory=list)  # declarations and candidates
    in_assembly: bool = False

    @property
    def missing_header(self) -> str | None:
        named = _MISSING.match(self.message)
        return named[1] if named else None

    @property
    def from_back_end(self) -> bool:
        return self.in_assembly or bool(_FROM_BACK_END.match(self.message))


def parse_errors(output: str, top: Path, folder: Path) -> list[Diagnostic]:
    """`folder` is where the compiler ran."""
    errors: list[Diagnostic] = []
    current: Diagnostic | None = None
    for line in output.split("\n"):
        if unplaced := _UNPLACED.match(line):
            name, number, kind, message = "<unknown>", "0", "error", unplaced[1]
        elif placed := _PLACED.match(line):
            name, number, kind, message = placed.groups()
        else:
            continue
        here = [] if name[0] == "<" else [Place(_below(top, folder / name), int(number))]
        if kind == "note" and current:
            current.in_assembly |= name == "<inline asm>"
            (current.trail if _LEADS_HERE.match(message) else current.mentions).extend(here)
        elif kind.endswith("error") and not _AFTERMATH.match(message):
            # The base lies in another folder, and a lambda's type spells its path.
            current = Diagnostic(message.strip().replace(f"{top}/", ""), here)
            current.in_assembly = name == "<inline asm>"
            errors.append(current)
        else:
            current = None
    return errors


def _below(top: Path, path: Path) -> str:
    return os.path.realpath(path).removeprefix(f"{top}/")
