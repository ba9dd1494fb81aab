"""Matches brackets and splits lists in masked code, as `text.mask` returns it."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from waveport.cpp.text import Range

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ANGLE = re.compile(r"->|<<|<=|>=(?=\s)|[<>(){}\[\];]")
_LIST_MARK = re.compile(r"<<|<=|->|[(){}\[\],>]|(?<=\w)<")
_LONGEST_TEMPLATE_LIST = 10_000


def closer(code: str, opening: int, end: int | None = None) -> int | None:
    """The offset of the bracket that closes the `(`, `[`, `{` or `<` at `opening`, before `end`."""
    end = len(code) if end is None else end
    kind = code[opening]
    if kind == "<":
        return _closing_angle(code, opening, min(end, opening + _LONGEST_TEMPLATE_LIST))
    at, depth = opening, 1
    while depth:
        start, at = at + 1, code.find(_CLOSERS[kind], at + 1, end)
        if at < 0:
            return None
        depth += code.count(kind, start, at) - 1
    return at


def closing(code: str, opening: int, end: int | None = None) -> int:
    """The offset after the closing bracket. One that never closes runs to the end."""
    found = closer(code, opening, end)
    if found is None:
        return len(code) if end is None else end
    return found + 1


def _closing_angle(code: str, opening: int, end: int) -> int | None:
    angles, nesting = 1, 0
    for match in _ANGLE.finditer(code, opening + 1, end):
        mark = match[0]
        nesting += (mark in "([{") - (mark in ")]}")
        if nesting < 0 or mark == ";":
            return None
        if not nesting:
            angles += (mark == "<") - (mark == ">")
        if not angles:
            return match.start()
    return None


def opening_angle(code: str, closing_at: int) -> int | None:
    """The offset of the `<` that the `>` at `closing_at` closes."""
    angles = nesting = 0
    for at in range(closing_at, max(-1, closing_at - _LONGEST_TEMPLATE_LIST), -1):
        if (mark := code[at]) not in "<>(){}[];":
            continue
        nesting += (mark in ")]}") - (mark in "([{")
        if nesting < 0 or mark == ";":
            return None
        is_operator = any(sign in code[max(0, at - 1) : at + 2] for sign in ("<<", "<="))
        if not nesting and not is_operator and code[at - 1 : at + 1] != "->":
            angles += (mark == ">") - (mark == "<")
        if not angles:
            return at
    return None


def split_arguments(code: str, start: int, end: int, *, templates: bool = True) -> list[Range]:
    """The comma-separated parts of a list, trimmed, without the empty ones.

    With `templates`, `name<` opens a bracket if a `>` follows. A macro's list is split without.
    """
    cuts = [start - 1]
    depth = angles = 0
    last_closer = code.rfind(">", start, end) if templates else -1
    for match in _LIST_MARK.finditer(code, start, end):
        mark = match[0]
        depth += (mark in "({[") - (mark in ")}]")
        if not depth:
            opens = mark == "<" and match.start() < last_closer
            angles = max(0, angles + opens - (mark == ">"))
            if mark == "," and not angles:
                cuts.append(match.start())
    parts = []
    for before, after in zip(cuts, [*cuts[1:], end], strict=True):
        text = code[before + 1 : after]
        if stripped := text.strip():
            first = before + 1 + text.index(stripped[0])
            parts.append((first, first + len(stripped)))
    return parts


class Brackets:
    """Every pair of brackets in a text, found in one pass, for a reader that asks many times."""

    def __init__(self, code: str, kinds: str = "(){}[]") -> None:
        self._end = len(code)
        self._partners: dict[int, int] = {}
        self._outer: dict[int, int | None] = {}
        self._offsets = [-1]
        self._open_after: list[int | None] = [None]
        current = None
        for bracket in re.finditer(f"[{re.escape(kinds)}]", code):
            at = bracket.start()
            if bracket[0] in "({[":
                self._outer[at], current = current, at
            elif current is not None:
                self._partners[at], self._partners[current] = current, at
                current = self._outer[current]
            self._offsets.append(at)
            self._open_after.append(current)

    def partner(self, bracket: int) -> int:
        """Where the bracket closes or opens; the end of the text if it never does."""
        return self._partners.get(bracket, self._end)

    def around(self, offset: int) -> Iterator[int]:
        """Where the brackets that are open just before `offset` begin, the innermost first."""
        bracket = self._open_after[bisect_right(self._offsets, offset - 1) - 1]
        while bracket is not None:
            yield bracket
            bracket = self._outer[bracket]
