"""Make's variables and functions."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.disk import absolute
from waveport.project.buildfiles.machine import TooMuchError
from waveport.project.buildfiles.switches import Vendor, locates_rocm
from waveport.project.buildfiles.values import (
    NO_WORDS,
    UNDECIDED,
    UNKNOWN,
    UNSET,
    Item,
    Truth,
    Words,
    merged,
    spliced,
    surely,
)

if TYPE_CHECKING:
    from waveport.project.buildfiles.make.interpreter import Interpreter

_PIECE = re.compile(r"\$[({]|\$.|[(){}]|\s+|[^$(){}\s]+|\$")
_FUNCTION = re.compile(r"([a-z-]+)\s+(.*)", re.DOTALL)
_OF_EACH_WORD: dict[str, Callable[[str], str]] = {
    "strip": str,
    "sort": str,
    "notdir": posixpath.basename,
    "dir": lambda path: path[: path.rfind("/") + 1] or "./",
    "basename": lambda path: posixpath.splitext(path)[0],
    "suffix": lambda path: posixpath.splitext(path)[1],
}


class _Reference(NamedTuple):
    body: str


@lru_cache(maxsize=8192)
def _words(text: str) -> list[list[str | _Reference]]:
    words: list[list[str | _Reference]] = [[]]
    depth, body = 0, []
    for piece in _PIECE.findall(text):
        if depth:
            depth += (piece[-1] in "({") - (piece in ")}")
            body.append(piece)
            if not depth:
                words[-1].append(_Reference("".join(body[:-1])))
        elif piece in ("$(", "${"):
            depth, body = 1, []
        elif piece.isspace():
            words.append([])
        else:
            is_reference = piece[0] == "$" and piece not in ("$", "$$")
            words[-1].append(_Reference(piece[1]) if is_reference else piece.replace("$$", "$"))
    return [word for word in words if word]


def arguments(text: str, most: int = 100) -> list[str]:
    """Cut at the commas that stand outside any parentheses."""
    parts: list[str] = []
    depth = start = 0
    for match in re.finditer(r"[(){},]", text):
        depth += (match[0] in "({") - (match[0] in ")}")
        if match[0] == "," and not depth and len(parts) < most - 1:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def stem_of(pattern: str, word: str) -> str | None:
    """What `%` stands for, if the word matches."""
    before, percent, after = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = len(word) >= len(before + after) and word.startswith(before) and word.endswith(after)
    return word[len(before) : len(word) - len(after)] if fits else None


def substituted(pattern: str, new: str, word: str) -> str:
    stem = stem_of(pattern, word)
    return word if stem is None else new.replace("%", stem, 1)


class Expansion:
    """A variable's items are pieces of text that are expanded on use, as `=` defines them."""

    def __init__(self, machine: "Interpreter") -> None:
        self._machine = machine
        self.variables = machine.table()
        self.bound: dict[str, Words] = {}  # by a loop, a call or a rule
        self._open: list[str] = []
        self._final: dict[str, Words] | None = None
        self._uses_of_bound = 0

    def freeze(self) -> None:
        """No variable changes from here on, so each is expanded once for all the recipes."""
        self._final = {}

    def of(self, text: str, at: Place) -> Words:
        machine = self._machine
        if "$" not in text:
            return Words.of(text.split(), at)
        values = []
        for word in _words(text):
            machine.spend()
            parts = [p if isinstance(p, str) else self._reference(p.body, at) for p in word]
            values.append(spliced(parts, at, " "))
            machine.spend(len(values[-1].items) // 4)
        return Words.chained(values)

    def get(self, name: str) -> Words:
        if name in self.bound:
            self._uses_of_bound += 1
            return self.bound[name]
        if self._final is not None and name in self._final:
            return self._final[name]
        before = self._uses_of_bound
        value = self._expanded(name)
        is_alike_for_all = self._uses_of_bound == before and len(name) > 1
        if self._final is not None and is_alike_for_all and value.items:
            self._final[name] = value
        return value

    def _expanded(self, name: str) -> Words:
        raw = self.variables.get(name)
        value = None
        if raw is not None and name not in self._open:
            self._open.append(name)
            if len(self._open) > 40:
                raise TooMuchError
            parts = [(self.of(item.value, item.at), item.usual) for item in raw.items]
            self._open.pop()
            items = tuple(i.only_if(usual) for part, usual in parts for i in part.items)
            value = Words(items, raw.fixed and all(part.fixed for part, _ in parts))
        if value is not None and value.fixed:
            return value
        if locates_rocm(name) and not (value and value.text()):
            is_there = self._machine.is_on(Vendor.AMD, name)
            return Words.of(["/opt/rocm"] if is_there else [], self._machine.at)
        return (
            self._machine.chosen(name, value, "1", "0" if value and value.items else "")
            or value
            or UNSET
        )

    def with_bound(self, names: dict[str, Words], work: Callable[[], Words]) -> Words:
        outer, self.bound = self.bound, self.bound | names
        result = work()
        self.bound = outer
        return result

    def _reference(self, body: str, at: Place) -> Words:
        if function := _FUNCTION.fullmatch(body):
            return self._control(function[1], function[2], at)
        name, colon, change = body.partition(":")
        named = self.of(name, at).text(" ")
        value = Words.of([UNKNOWN], at) if UNKNOWN in named else self.get(named)
        if colon and "=" in change:
            old, new = (self.of(each, at).text(" ") for each in change.split("=", 1))
            old, new = (old, new) if "%" in old else (f"%{old}", f"%{new}")
            return value.map(lambda word: substituted(old, new, word))
        return value

    def _control(self, name: str, rest: str, at: Place) -> Words:
        """The functions that do not expand all their arguments first."""
        machine = self._machine
        match name, arguments(rest, 100 if name in ("call", "or", "and") else 3):
            case "if", [test, then, *otherwise]:
                truth = self.of(test, at).holds(bool)
                return self._either(
                    truth, lambda: self.of(then, at), lambda: self.of("".join(otherwise), at)
                )
            case "or" | "and", [first, *others]:
                value = self.of(first, at)
                truth = value.holds(bool)
                if not others:
                    return value
                kept = value if name == "or" else NO_WORDS
                return self._either(
                    truth if name == "or" else ~truth,
                    lambda: kept,
                    lambda: self._control(name, ",".join(others), at),
                )
            case "foreach", [variable, values, body]:
                each = self.of(values, at)
                items: list[Item[str]] = []
                for item in each.items:
                    bound = {variable.strip(): Words.of([item.value], item.at)}
                    made = self.with_bound(bound, lambda: self.of(body, at))
                    items += (made_item.only_if(item.usual) for made_item in made.items)
                return Words(tuple(items), each.fixed)
            case "call", [function, *given]:
                bound = {str(number): self.of(text, at) for number, text in enumerate(given, 1)}
                return self.with_bound(bound, lambda: self.get(self.of(function, at).text()))
            case "eval", _:
                machine.read_generated(rest, at)
            case "error", _:
                machine.has_failed = True
            case "info" | "warning", _:
                pass
            case "shell", _:
                return self._shell(self.of(rest, at), at)
            case _, texts:
                return self._function(name, [self.of(text, at) for text in texts], at)
        return NO_WORDS

    def _either(
        self, truth: Truth, first: Callable[[], Words], second: Callable[[], Words]
    ) -> Words:
        if truth.fixed:
            return first() if truth.usual else second()
        failed = self._machine.has_failed
        items = merged(first().items, second().items, truth.usual)
        self._machine.has_failed = failed
        return Words(tuple(items), False)

    def _function(self, name: str, values: Sequence[Words], at: Place) -> Words:
        texts, last = [value.text(" ")[:1000] for value in values[:-1]], values[-1]
        fixed, folder = all(value.fixed for value in values), self._machine.folder
        match name, texts:
            case _, [] if name in _OF_EACH_WORD:
                return last.map(_OF_EACH_WORD[name])
            case "abspath" | "realpath", []:
                return last.map(lambda path: absolute(path, folder))
            case "wildcard", []:
                return Words.chained([self.wildcard(item) for item in last.items] or [last])
            case "patsubst", [old, new]:
                return last.map(lambda word: substituted(old, new, word), fixed)
            case "subst", [old, new] if old:
                return last.map(lambda word: word[:1000].replace(old, new), fixed)
            case "addprefix", [text]:
                return last.map(lambda word: text + word, fixed)
            case "addsuffix", [text]:
                return last.map(lambda word: word + text, fixed)
            case "filter" | "filter-out", [_]:
                return self._filter(values[0], last, keeps=name == "filter")
            case "findstring", [text] if UNKNOWN not in text + last.text():
                return Words.of([text] if text in last.text(" ") else [], at, fixed)
            case "firstword" | "lastword", []:
                usual = [item for item in last.items if item.usual is not False]
                return Words(tuple(usual[:1] if name == "firstword" else usual[-1:]), fixed)
        return Words.of([UNKNOWN], at)

    def _filter(self, patterns: Words, words: Words, *, keeps: bool) -> Words:
        self._machine.spend(len(patterns.items) * len(words.items) // 16)

        def matches(word: str) -> Truth:
            found = [i.present for i in patterns.items if stem_of(i.value, word) is not None]
            is_open = UNKNOWN in word or UNKNOWN in patterns.text()
            return found[0] if found else UNDECIDED if is_open else surely(False)

        kept = words.where(matches if keeps else lambda word: ~matches(word))
        if not keeps:
            self._machine.remove({i.value for i in words.items} - {i.value for i in kept.items})
        return Words(kept.items, kept.fixed and patterns.fixed)

    def wildcard(self, item: Item[str]) -> Words:
        machine = self._machine
        pattern = absolute(item.value, machine.folder)
        found = machine.disk.glob(pattern) if UNKNOWN not in pattern else ()
        if not found and machine.exists(pattern).usual is not False:
            return Words.of(
                [item.value.replace("*", UNKNOWN) + UNKNOWN * (UNKNOWN not in pattern)], item.at
            )
        machine.spend(20)
        if not posixpath.isabs(item.value):
            start = "./" * item.value.startswith("./")
            found = tuple(start + posixpath.relpath(path, machine.folder) for path in found)
        return Words(tuple(item._replace(value=path) for path in found), bool(found and item.usual))

    def _shell(self, command: Words, at: Place) -> Words:
        line = command.text(" ")
        words = [word.strip("'\"") for word in line.split()]
        if words[:1] == ["pwd"]:
            return Words.of([self._machine.folder], at)
        if words[:1] == ["uname"] and words[1:] in ([], ["-s"]):
            return Words.of(["Linux"], at)
        if words[:1] == ["find"] and not {"|", "-not", "!", "-prune"} & set(words):
            names = [after for key, after in pairwise(words) if key == "-name"]
            folders = line.partition(" -")[0].split()[1:]
            patterns = [
                f"{folder}/**/{name.replace(chr(92), '')}" for folder in folders for name in names
            ]
            if patterns:
                return Words.chained([self.wildcard(Item(each, at)) for each in patterns])
        if words[:1] in (["which"], ["command"]) and (found := self._machine.has_tool(line)):
            tool = next(word for word in words[1:] if not word.startswith("-"))
            return Words.of([tool] if found.usual else [], at)
        return Words.of([UNKNOWN], at)
