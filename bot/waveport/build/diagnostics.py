"""Clang's errors and warnings, each with the places that led to it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_PLACED = re.compile(
    r"(.+?):(\d+):(?:\d+:)?((?:\{[\d:-]+\})*):? (fatal error|error|note|warning|remark): (.*)"
)
_UNPLACED = re.compile(r"(?:[\w.+-]+: )?(?:fatal )?error: (.*)")
_SOURCE_LINE = re.compile(r" *\d* \|(?: |$)")
_RANGE = r"\{(\d+):(\d+)-(\d+):(\d+)\}"
_FIX_IT = re.compile(rf'fix-it:"(.*)":{_RANGE}:"(.*)"')
_OPTION = re.compile(r" \[(?:-Werror,)?(-W[\w+#=-]+)\]$")
_LEADS_HERE = re.compile(r"in instantiation of|expanded from|called by|in call to|while |in [a-z]")
_MISSING = re.compile(r"'(.+)' file not found")
_UNDECLARED = re.compile(r"(?:use of undeclared identifier|unknown type name) '(\w+)'")
_FROM_BACK_END = re.compile(r"error in backend|<unknown>|<inline asm>|.* exceeds limit")
_AFTERMATH = re.compile(r"too many errors emitted|cannot compile inline asm|.*command failed")


class Place(NamedTuple):
    path: str  # below the project's top, or else as the compiler wrote it
    line: int


class Extent(NamedTuple):
    """Lines and columns count from 1, columns in bytes. The end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class FixIt(NamedTuple):
    """What the compiler would put in place of some text."""

    at: Extent
    text: str


class Excerpt(NamedTuple):
    """Code that a diagnostic or one of its notes points at."""

    at: Extent
    note: str  # empty for the diagnostic itself


@dataclass
class Diagnostic:
    message: str
    trail: list[Place] = field(default_factory=list)  # where it stands, then how it got there
    mentions: list[Place] = field(default_factory=list)  # declarations and candidates
    in_assembly: bool = False
    is_error: bool = True
    excerpts: list[Excerpt] = field(default_factory=list)
    fix_its: list[FixIt] = field(default_factory=list)  # all or nothing; none of a note's

    @property
    def missing_header(self) -> str | None:
        named = _MISSING.match(self.message)
        return named[1] if named else None

    @property
    def undeclared_name(self) -> str | None:
        named = _UNDECLARED.match(self.message)
        return named[1] if named else None

    @property
    def from_back_end(self) -> bool:
        return self.in_assembly or bool(_FROM_BACK_END.match(self.message))

    @property
    def option(self) -> str | None:
        """The flag that switches it on, such as -Wuninitialized."""
        named = _OPTION.search(self.message)
        return named[1] if named else None


def parse_errors(output: str, top: Path, folder: Path) -> list[Diagnostic]:
    return [each for each in parse_diagnostics(output, top, folder) if each.is_error]


def parse_diagnostics(output: str, top: Path, folder: Path) -> list[Diagnostic]:
    """`folder` is where the compiler ran. Other lines, as in the log of make, are passed over."""
    paths: dict[str, str] = {}

    def below_top(name: str) -> str:
        if name not in paths:
            paths[name] = os.path.realpath(folder / name).removeprefix(f"{top}/")
        return paths[name]

    found: list[Diagnostic] = []
    current: Diagnostic | None = None
    kind = ""
    for line in output.split("\n"):
        if _SOURCE_LINE.match(line):
            continue
        if fix := _FIX_IT.fullmatch(line):
            if current and kind != "note":
                name, text = _unescaped(fix[1]), _unescaped(fix[6])
                extent = Extent(below_top(name), *map(int, fix.groups()[1:5]))
                current.fix_its.append(FixIt(extent, text))
            continue
        if unplaced := _UNPLACED.match(line):
            name, number, ranges, kind, message = "<unknown>", "0", "", "error", unplaced[1]
        elif placed := _PLACED.match(line):
            name, number, ranges, kind, message = placed.groups()
        else:
            continue
        here = [] if name[0] == "<" else [Place(below_top(name), int(number))]
        note = message if kind == "note" else ""
        excerpts = [
            Excerpt(Extent(place.path, *map(int, numbers)), note)
            for place in here
            for numbers in re.findall(_RANGE, ranges)
        ]
        if kind == "note" and current:
            current.in_assembly |= name == "<inline asm>"
            (current.trail if _LEADS_HERE.match(message) else current.mentions).extend(here)
            current.excerpts += excerpts
        elif kind not in ("note", "remark") and not _AFTERMATH.match(message):
            # The base lies in another folder, and a lambda's type spells its path.
            current = Diagnostic(message.strip().replace(f"{top}/", ""), here, excerpts=excerpts)
            current.in_assembly, current.is_error = name == "<inline asm>", kind != "warning"
            found.append(current)
        else:
            current = None
    return found


def _unescaped(text: str) -> str:
    """Clang writes a byte that is not printable in octal."""
    plain = text.encode().decode("unicode_escape")
    return plain.encode("latin-1", "replace").decode(errors="replace")
