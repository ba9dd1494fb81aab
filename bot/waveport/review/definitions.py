"""Tracing a finding on untouched lines to the constant or type that the change redefined."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from waveport.cpp.shape import tokens
from waveport.findings import Finding, Location
from waveport.review.sides import ReviewSides

MAX_STEPS = 4  # from one definition to those that it is made of
MAX_LINE_CHARACTERS = 400

DEFINITION = re.compile(
    r"#\s*define\s+(\w+)|\busing\s+(\w+)\s*=|\btypedef\b[^;]*\b(\w+)\s*;"
    r"|\b(?:const|constexpr|enum)\b[^=();]*\b(\w+)\s*=",
    re.ASCII,
)


class Definitions:
    def __init__(self, sides: ReviewSides, changed_headers: Collection[str]) -> None:
        self._sides = sides
        self._changed_headers = changed_headers
        self._by_file: dict[str, dict[str, list[Location]]] = {}
        self._includers: dict[str, frozenset[str]] = {}

    def with_written_cause(self, finding: Finding) -> Finding:
        """Adds the nearest written definition that the finding's lines depend on, if any."""
        files = [finding.at.path, *self._changed_headers]
        places: list[Location] = [finding.at, *finding.causes]
        seen: set[str] = set()
        for _ in range(MAX_STEPS):
            names = dict.fromkeys(w for at in places for w in tokens(at.text) if w not in seen)
            seen.update(names)
            places = [
                at
                for name in names
                for path in files
                for at in self._in_file(path).get(name, ())
                if self._is_visible(at, finding.at)
            ]
            if written := next(filter(self._sides.changed_line, places), None):
                return replace(finding, causes=(written, *finding.causes))
        return finding

    def _is_visible(self, definition: Location, use: Location) -> bool:
        head = self._sides.head
        function = head.function_at(definition.path, definition.line)
        if definition.path == use.path:
            in_reach = function in (None, head.function_at(use.path, use.line))
            return in_reach and definition.line < use.line
        if definition.path not in self._includers:
            self._includers[definition.path] = frozenset(head.includers([definition.path]))
        return function is None and use.path in self._includers[definition.path]

    def _in_file(self, path: str) -> dict[str, list[Location]]:
        if path not in self._by_file:
            self._by_file[path] = _definitions(path, self._sides.head.live_lines(path))
        return self._by_file[path]


def _definitions(path: str, lines: Iterable[tuple[int, str, bytes]]) -> dict[str, list[Location]]:
    found = defaultdict(list)
    for number, code, written in lines:
        if match := DEFINITION.search(code[:MAX_LINE_CHARACTERS]):
            group = match.lastindex or 0
            column = len(_readable(written[: match.start(group)])) + 1
            end = column + len(match[group])
            at = Location(path, number, column, number, end, _readable(written), "changed here")
            found[match[group]].append(at)
    return found


def _readable(written: bytes) -> str:
    return written.decode("utf-8-sig", errors="replace").removesuffix("\r")
