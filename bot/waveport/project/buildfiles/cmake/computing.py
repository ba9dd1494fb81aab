"""The commands that compute a variable: list, string, file, math and those for paths."""

import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from waveport.cpp import integers
from waveport.project.buildfiles.cmake.conditions import contains
from waveport.project.buildfiles.disk import absolute
from waveport.project.buildfiles.values import (
    MAX_TEXT,
    NEVER,
    NO_WORDS,
    UNDECIDED,
    UNKNOWN,
    Item,
    Truth,
    Words,
    safe_pattern,
    surely,
)

if TYPE_CHECKING:
    from waveport.project.buildfiles.cmake.interpreter import Interpreter

_OF_ONE_TEXT: dict[str, Callable[[str], str]] = {
    "TOUPPER": str.upper,
    "TOLOWER": str.lower,
    "STRIP": str.strip,
    "GENEX_STRIP": str,
    "MAKE_C_IDENTIFIER": lambda text: re.sub(r"[^\w\ufffe]", "_", text),
}
_OF_A_PATH: dict[str, Callable[[str], str]] = {
    "DIRECTORY": posixpath.dirname,
    "PATH": posixpath.dirname,
    "PARENT_PATH": posixpath.dirname,
    "NAME": posixpath.basename,
    "FILENAME": posixpath.basename,
    "NAME_WE": lambda path: posixpath.basename(path).partition(".")[0],
    "STEM": lambda path: posixpath.basename(path).partition(".")[0],
    "NAME_WLE": lambda path: posixpath.splitext(posixpath.basename(path))[0],
    "EXT": lambda path: "".join(posixpath.basename(path).partition(".")[1:]),
    "EXTENSION": lambda path: "".join(posixpath.basename(path).partition(".")[1:]),
    "LAST_EXT": lambda path: posixpath.splitext(path)[1],
}
Items = list[Item[str]]  # inside the class, `list` is a command

_ARITHMETIC = re.compile(r"\s*(-?\d{1,9})\s*([-+*/])\s*(\d{1,9})\s*")


class Computing:
    """Each takes the command's arguments and their usual texts, and says if it was understood."""

    def __init__(self, machine: "Interpreter") -> None:
        self._machine = machine
        self._variables = machine.variables

    def _set(self, name: str, text: str, *sources: Words) -> bool:
        fixed = all(each.fixed for each in sources)
        text = text if len(text) < MAX_TEXT else UNKNOWN
        self._variables.set(name, Words.of(text.split(";"), self._machine.at, fixed))
        return True

    def _put(self, name: str, value: Words) -> bool:
        self._variables.set(name, value)
        return True

    def list(self, values: Sequence[Words], texts: Sequence[str]) -> bool:
        name, machine = texts[1], self._machine
        old = self._variables.raw(name) or NO_WORDS
        match [texts[0], *texts[2:]]:
            case ["APPEND" | "PREPEND" | "INSERT" as action, *_]:
                more = Words.chained(values[3 if action == "INSERT" else 2 :])
                machine.handle(item.value for item in more.items)
                return self._put(
                    name, Words.chained([old, more] if action == "APPEND" else [more, old])
                )
            case ["REMOVE_ITEM", *_]:
                gone = Words.chained(values[2:])
                usual = {item.value: item.present for item in gone.items}
                return self._keep(name, old, lambda text: ~usual.get(text, NEVER))
            case ["FILTER", mode, "REGEX", pattern]:
                keeps = self._matcher(pattern, old)
                return self._keep(name, old, keeps if mode == "INCLUDE" else lambda t: ~keeps(t))
            case ["REMOVE_DUPLICATES"]:
                ranked = sorted(old.items, key=lambda item: bool(item.usual))
                best = {item.value: item for item in ranked}
                order = dict.fromkeys(item.value for item in old.items)
                return self._put(name, Words(tuple(best[text] for text in order), old.fixed))
            case ["SORT" | "REVERSE", *_]:
                return True
            case ["TRANSFORM", *rest]:
                return self._transform(name, old, rest)
        return self._query(self._variables.get(name), [texts[0], *texts[2:]])

    def _query(self, old: Words, texts: Sequence[str]) -> bool:
        usual = old.text().split(";") if old.text() else []
        match texts:
            case ["LENGTH", output]:
                return self._set(output, UNKNOWN if UNKNOWN in usual else str(len(usual)), old)
            case ["JOIN", glue, output] if len(glue) * len(usual) < MAX_TEXT:
                return self._set(output, glue.join(usual), old)
            case ["FIND", wanted, output] if (found := contains(old, wanted)).usual is not None:
                return self._set(
                    output, str(usual.index(wanted) if found.usual and wanted in usual else -1), old
                )
            case ["GET", index, output]:
                with suppress(ValueError, IndexError):
                    return self._set(output, usual[int(index)], old)
        return self._set(texts[-1], UNKNOWN) if texts[0] in ("GET", "FIND", "SUBLIST") else False

    def _keep(self, name: str, old: Words, keeps: Callable[[str], Truth]) -> bool:
        new = old.where(keeps)
        self._machine.remove({i.value for i in old.items} - {i.value for i in new.items})
        return self._put(name, new)

    def _pattern(self, pattern: str, values: Words) -> re.Pattern[str] | None:
        self._machine.spend(len(values.items))
        return safe_pattern(pattern, max((len(item.value) for item in values.items), default=0))

    def _matcher(self, pattern: str, values: Words) -> Callable[[str], Truth]:
        compiled = self._pattern(pattern, values)
        return lambda text: (
            surely(compiled.search(text)) if compiled and UNKNOWN not in text else UNDECIDED
        )

    def _replaced(self, pattern: str, new: str, values: Words) -> Words:
        compiled = self._pattern(pattern, values)

        def filled(match: re.Match[str]) -> str:
            groups = [match[0], *match.groups(""), *[""] * 9]
            return re.sub(r"\\([0-9])", lambda number: groups[int(number[1])], new[:200])[:1000]

        return values.map(
            lambda text: compiled.sub(filled, text)[:MAX_TEXT] if compiled else UNKNOWN
        )

    def _transform(self, name: str, old: Words, texts: Sequence[str]) -> bool:
        if len(texts) > 2 and texts[-2] == "OUTPUT_VARIABLE":
            name, texts = texts[-1], texts[:-2]
        match texts:
            case ["PREPEND", text] if len(text) < 1000:
                return self._put(name, old.map(lambda each: text + each))
            case ["APPEND", text] if len(text) < 1000:
                return self._put(name, old.map(lambda each: each + text))
            case ["REPLACE", pattern, new]:
                return self._put(name, self._replaced(pattern, new, old))
            case [action] if action in _OF_ONE_TEXT:
                return self._put(name, old.map(_OF_ONE_TEXT[action]))
        return False

    def string(self, values: Sequence[Words], texts: Sequence[str]) -> bool:
        match texts:
            case [action, _, output] if action in _OF_ONE_TEXT:
                return self._put(output, values[1].map(_OF_ONE_TEXT[action]))
            case ["APPEND" | "PREPEND" as action, name, *more]:
                old = self._variables.raw(name) or NO_WORDS
                parts = [old.text(), *more] if action == "APPEND" else [*more, old.text()]
                return self._set(name, "".join(parts), old, *values)
            case ["CONCAT", output, *parts]:
                return self._set(output, "".join(parts), *values)
            case ["REPLACE", old_text, new, output, *parts] if old_text and len(new) < 1000:
                if ";" in new or values[2].text() != new or not values[1].items:
                    return self._set(
                        output, "".join(parts)[:10_000].replace(old_text, new), *values
                    )
                subject = Words.chained(values[4:])
                return self._put(output, subject.map(lambda t: t[:10_000].replace(old_text, new)))
            case ["REGEX", "REPLACE", pattern, new, output, *_]:
                return self._put(output, self._replaced(pattern, new, Words.chained(values[5:])))
            case ["REGEX", "MATCH", pattern, output, *parts]:
                subject_text = "".join(parts)
                compiled = safe_pattern(pattern, len(subject_text))
                if not compiled or UNKNOWN in subject_text:
                    return self._set(output, UNKNOWN)
                self._machine.matched(match := compiled.search(subject_text))
                return self._set(output, match[0] if match else "", *values)
            case ["FIND", text, part, output] if UNKNOWN not in text + part:
                return self._set(output, str(text.find(part)), *values)
            case ["REGEX", "MATCHALL", _, output, *_] | ["REPLACE", _, _, output, *_]:
                return self._set(output, UNKNOWN)
            case ["FIND" | "LENGTH" | "SUBSTRING" | "COMPARE", *_, output]:
                return self._set(output, UNKNOWN)
        return False

    def file(self, values: Sequence[Words], texts: Sequence[str]) -> bool:
        folder = self._machine.folder
        match texts:
            case ["GLOB" | "GLOB_RECURSE" as action, output, *rest]:
                start = rest[rest.index("RELATIVE") + 1 :][:1] if "RELATIVE" in rest else []
                patterns = [i for i in Words.chained(values[2:]).items if i.value not in start]
                found: Items = []
                for item in patterns:
                    paths = self._glob(absolute(item.value, folder), deep=action != "GLOB")
                    if start:
                        paths = [posixpath.relpath(p, absolute(start[0], folder)) for p in paths]
                    found += (item._replace(value=path) for path in paths)
                self._machine.handle(item.value for item in found)
                return self._put(output, Words(tuple(found), all(v.fixed for v in values)))
            case ["RELATIVE_PATH", output, start_folder, path] if path:
                return self._set(
                    output,
                    posixpath.relpath(absolute(path, folder), absolute(start_folder, folder)),
                    *values,
                )
            case ["TO_CMAKE_PATH" | "TO_NATIVE_PATH" | "REAL_PATH", path, output, *_]:
                return self._set(output, path, *values)
            case ["READ" | "STRINGS", _, output, *_]:
                self._set(output, UNKNOWN)
        return False

    def _glob(self, pattern: str, *, deep: bool) -> Sequence[str]:
        if UNKNOWN in pattern:
            return [pattern.replace("*", UNKNOWN)]
        self._machine.spend(50)
        folder, name = posixpath.split(pattern.replace("**", "*"))
        return self._machine.disk.glob(f"{folder}/**/{name}" if deep else f"{folder}/{name}")

    def get_filename_component(self, values: Sequence[Words], texts: Sequence[str]) -> bool:
        folder = self._machine.folder
        match texts:
            case [output, _, "ABSOLUTE" | "REALPATH", *rest]:
                base = (
                    absolute(rest[1], folder) if rest[:1] == ["BASE_DIR"] and rest[1:] else folder
                )
                return self._put(output, values[1].map(lambda path: absolute(path, base)))
            case [output, _, part, *_] if part in _OF_A_PATH:
                return self._put(output, values[1].map(_OF_A_PATH[part]))
        return self._set(texts[0], UNKNOWN)

    def cmake_path(self, _values: Sequence[Words], texts: Sequence[str]) -> bool:
        match texts:
            case ["GET", name, part, output] if part in _OF_A_PATH:
                return self._put(output, self._variables.get(name).map(_OF_A_PATH[part]))
            case ["SET", output, *_, path]:
                return self._set(output, path)
        return False

    def math(self, values: Sequence[Words], texts: Sequence[str]) -> bool:
        match = _ARITHMETIC.fullmatch("".join(texts[2:3]))
        result = match and integers.compute(match[2], int(match[1]), int(match[3]))
        return self._set(texts[1], UNKNOWN if result is None else str(result), *values)

    def separate_arguments(self, _values: Sequence[Words], texts: Sequence[str]) -> bool:
        old = self._variables.get(texts[0])
        return self._set(texts[0], ";".join((texts[-1] if texts[2:] else old.text()).split()), old)

    def aux_source_directory(self, _values: Sequence[Words], texts: Sequence[str]) -> bool:
        found = self._glob(absolute(f"{texts[0]}/*.c*", self._machine.folder), deep=False)
        old = self._variables.raw(texts[1]) or NO_WORDS
        self._machine.handle(found)
        return self._put(texts[1], Words.chained([old, Words.of(found, self._machine.at)]))
