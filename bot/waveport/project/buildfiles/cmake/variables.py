"""CMake's variables, and arguments with their references replaced."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.cmake.syntax import Argument
from waveport.project.buildfiles.machine import Machine, Table
from waveport.project.buildfiles.switches import vendor_of_switch
from waveport.project.buildfiles.values import NO_WORDS, UNKNOWN, UNSET, Item, Words, spliced

TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})
FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"})
OUTER = "\0outer"  # no variable has this name

_PIECE = re.compile(r"\\.|\$(?:ENV|CACHE)?\{|[};]|[^\\$};]+|.", re.DOTALL)
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\\n": ""}
# Each hides a variable of an outer scope.
_GONE, _UNSET_HERE = Words((), False), Words((), True)


class _Reference(NamedTuple):
    opening: str
    name: list["str | _Reference"]


@lru_cache(maxsize=16384)
def _elements(text: str) -> list[list[str | _Reference]]:
    """The text cut at its own semicolons, each part as texts and references."""
    elements: list[list[str | _Reference]] = [[]]
    opened: list[_Reference] = []
    for piece in _PIECE.findall(text):
        parts = opened[-1].name if opened else elements[-1]
        if piece[0] == "$" and piece[-1] == "{":
            opened.append(_Reference(piece, []))
            parts.append(opened[-1])
        elif piece == "}" and opened:
            opened.pop()
        elif piece == ";" and not opened:
            elements.append([])
        else:
            parts.append(_ESCAPES.get(piece, piece[1:]) if piece[0] == "\\" else piece)
    return elements


def is_true(text: str) -> bool:
    return text.upper() not in FALSE and not text.endswith("-NOTFOUND")


class Variables:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.scope: Table = machine.table()
        self.cache: Table = machine.table()
        self.parameters: dict[str, Words] = {}  # of the running macro

    def raw(self, name: str, scope: Table | None = None) -> Words | None:
        scope = scope or self.scope
        while scope:
            if (found := scope.get(name)) is not None:
                if found is _GONE or found is _UNSET_HERE:
                    break
                return found  # type: ignore[no-any-return]
            scope = scope.get(OUTER)
        return self.cache.get(name)

    def get(self, name: str) -> Words:
        """An option that chooses the vendor is set as the configuration would set it."""
        found = self.raw(name)
        if found is not None and found.fixed:
            return found
        if found is None and self._is_unset(name) and not vendor_of_switch(name):
            return NO_WORDS
        chosen = self._machine.chosen(name, found, "ON", "" if found is None else "OFF")
        return chosen or found or UNSET

    def _is_unset(self, name: str) -> bool:
        """Whether the script itself has unset it, so that no module or user gives it a value."""
        scope: Table | None = self.scope
        while scope and scope.get(name) is None:
            scope = scope.get(OUTER)
        return bool(scope and scope[name] is _UNSET_HERE)

    def set(self, name: str, value: Words, scope: Table | None = None) -> None:
        self._machine.spend(len(value.items) // 8)
        self._machine.assign(scope or self.scope, name, value)

    def unset(self, name: str) -> None:
        self.set(name, _UNSET_HERE)

    def set_outside(self, name: str, value: Words) -> None:
        if outer := self.scope.get(OUTER):
            if self.scope.get(name) is None:  # this scope keeps the value that it started with
                self.scope[name] = self.raw(name) or _GONE
            self.set(name, value, outer)

    def expand(self, argument: Argument, path: str) -> Words:
        text, at = argument.text, Place(path, argument.line, argument.line)
        if argument.kind == "bracket" or not ("$" in text or ";" in text or "\\" in text):
            return Words((Item(text, at),)) if text else NO_WORDS
        return Words.chained([self._spliced(parts, at) for parts in _elements(text)])

    def _spliced(self, parts: Sequence[str | _Reference], at: Place) -> Words:
        return spliced([p if isinstance(p, str) else self._value(p, at) for p in parts], at, ";")

    def _value(self, reference: _Reference, at: Place) -> Words:
        first = reference.name[0] if len(reference.name) == 1 else None
        named = None if isinstance(first, str) else self._spliced(reference.name, at)
        name = str(first) if named is None else named.text()
        if UNKNOWN in name:
            return Words.of([UNKNOWN], at)
        if reference.opening == "$ENV{":
            return self._machine.chosen(name, None, "1", "") or UNSET
        value = self.parameters.get(name) or self.get(name)
        return value if named is None or named.fixed else Words(value.items, False)

    def arguments(self, arguments: Sequence[Argument], path: str) -> list[Words]:
        """An element that is not usually there goes with the one before, and shifts no other."""
        values: list[Words] = []
        for argument in arguments:
            value = self.expand(argument, path)
            if argument.kind != "plain" or len(value.items) == 1:
                values.append(value)
                continue
            groups: list[list[Item[str]]] = []
            for item in value.items:
                if not groups or (item.usual and groups[-1][0].usual):
                    groups.append([])
                groups[-1].append(item)
            values += (Words(tuple(group), value.fixed) for group in groups)
            self._machine.spend(len(groups) // 8)
            if not groups and not value.fixed:
                values.append(UNSET)
        return values
