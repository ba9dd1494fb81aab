"""The value of an `if()`."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from waveport.project.buildfiles.cmake.syntax import Argument
from waveport.project.buildfiles.cmake.variables import FALSE, TRUE, is_true
from waveport.project.buildfiles.disk import absolute
from waveport.project.buildfiles.values import (
    ALWAYS,
    NEVER,
    UNDECIDED,
    UNKNOWN,
    Truth,
    Words,
    safe_pattern,
    surely,
)

if TYPE_CHECKING:
    from waveport.project.buildfiles.cmake.interpreter import Interpreter

_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
_BINARY = frozenset(
    {prefix + name for name in _ORDER for prefix in ("", "STR", "VERSION_")}
    | {"MATCHES", "IN_LIST", "IS_NEWER_THAN", "PATH_EQUAL"}
)
_UNARY = frozenset({"DEFINED", "EXISTS", "IS_DIRECTORY", "IS_ABSOLUTE", "COMMAND", "TARGET"})
_NOT_MODELLED = frozenset({"POLICY", "TEST", "IS_SYMLINK", "IS_READABLE", "IS_EXECUTABLE"})


class _Term(NamedTuple):
    value: Words
    word: str | None  # its text, if it may be a keyword or a variable's name
    is_literal: bool


class Condition:
    def __init__(self, machine: "Interpreter", arguments: Sequence[Argument]) -> None:
        self._machine = machine
        self._variables = machine.variables
        self._pending: list[_Term] = []
        for argument in reversed(arguments):
            is_plain = argument.kind == "plain"
            value = self._variables.expand(argument, machine.at.path)
            is_expression = is_plain and value.fixed and len(value.items) > 1
            for each in [Words((i,)) for i in reversed(value.items)] if is_expression else [value]:
                word = each.text() if is_plain else None
                self._pending.append(_Term(each, word, "$" not in argument.text))

    def truth(self) -> Truth:
        truth = self._chain()
        return UNDECIDED if self._pending else truth

    def _take(self, *words: str) -> str | None:
        return (
            self._pending.pop().word if self._pending and self._pending[-1].word in words else None
        )

    def _chain(self) -> Truth:
        truth = self._operand()
        while joiner := self._take("AND", "OR"):  # they bind alike, from the left
            other = self._operand()
            truth = truth & other if joiner == "AND" else truth | other
        return truth

    def _operand(self) -> Truth:
        if self._take("NOT"):
            return ~self._operand()
        if self._take("("):
            truth = self._chain()
            return truth if self._take(")") else UNDECIDED
        if not self._pending:
            return NEVER
        first = self._pending.pop()
        if self._pending and first.word in _UNARY | _NOT_MODELLED:
            operand = self._pending.pop().value
            return _as_sure_as(self._unary(str(first.word), operand.text()), operand)
        if len(self._pending) > 1 and self._pending[-1].word in _BINARY:
            return self._binary(first, str(self._pending.pop().word), self._pending.pop())
        return _as_sure_as(self._single(first), first.value)

    def _single(self, term: _Term) -> Truth:
        text = term.value.text()
        if UNKNOWN in text:
            return UNDECIDED
        if text.upper() in TRUE | FALSE or text.isdigit() or not is_true(text):
            return surely(is_true(text))
        if term.word is None:
            return NEVER
        truth = self._variables.get(text).holds(is_true)
        return (
            truth if truth.fixed else Truth(truth.usual, False, ((text, True),), ((text, False),))
        )

    def _unary(self, test: str, text: str) -> Truth:
        machine = self._machine
        if test in ("EXISTS", "IS_DIRECTORY") and text:
            kind = "folder" if test == "IS_DIRECTORY" else None
            return machine.exists(absolute(text, machine.folder), kind)
        if UNKNOWN in text or test in _NOT_MODELLED:
            return Truth(True) if test == "POLICY" else UNDECIDED
        if test == "DEFINED":
            name = re.sub(r"^(ENV|CACHE)\{(.*)\}$", r"\2", text)
            value, raw = self._variables.get(name), self._variables.raw(name)
            if raw is None:
                return ALWAYS if value.items else Truth(False, value.fixed)
            is_unsure = raw.items and not any(item.usual for item in raw.items)
            return Truth(raw.items[0].usual) if is_unsure else Truth(True, raw.fixed)
        if test == "TARGET":
            return machine.targets.exists(text)
        if test == "COMMAND":
            return ALWAYS if machine.defines(text) else UNDECIDED
        return surely(text.startswith("/"))

    def _side(self, term: _Term, is_left: bool) -> Words:
        if term.word is None or not re.fullmatch(r"[A-Za-z_][\w.+-]*", term.word):
            return term.value
        if (is_left and term.is_literal) or self._variables.raw(term.word) is not None:
            return self._variables.get(term.word)
        return term.value

    def _binary(self, first: _Term, test: str, second: _Term) -> Truth:
        if test == "IN_LIST":
            is_variable = first.word and self._variables.raw(first.word) is not None
            wanted = self._side(first, True) if is_variable else first.value
            return _as_sure_as(
                contains(self._variables.get(second.value.text()), wanted.text()), wanted
            )
        left = self._side(first, True)
        right = second.value if test == "MATCHES" else self._side(second, False)
        text, other = left.text(), right.text()
        if UNKNOWN in text + other:
            return UNDECIDED
        holds: bool | None = None
        if test == "MATCHES":
            holds = self._matches(text, other)
        elif test.startswith("STR"):
            holds = _ORDER[test.removeprefix("STR")](text, other)
        elif order := _ORDER.get(test.removeprefix("VERSION_")):
            numbers = [_version(each) for each in (text, other)]
            holds = order(*numbers) if None not in numbers else None
        return UNDECIDED if holds is None else Truth(holds, left.fixed and right.fixed)

    def _matches(self, text: str, pattern: str) -> bool | None:
        if (compiled := safe_pattern(pattern, len(text))) is None:
            return None
        self._machine.matched(match := compiled.search(text))
        return bool(match)


def contains(values: Words, text: str) -> Truth:
    found = [item.usual for item in values.items if item.value == text]
    if UNKNOWN in text or (not found and any(UNKNOWN in item.value for item in values.items)):
        return UNDECIDED
    return Truth(found[0] if found else False, values.fixed)


def _as_sure_as(truth: Truth, value: Words) -> Truth:
    return truth if value.fixed else Truth(truth.usual)


def _version(text: str) -> list[int] | None:
    if not re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,18}){0,3}", text):
        return None
    return [*map(int, text.split(".")), 0, 0, 0][:4]
