"""CMake's targets, and the flags that reach their sources."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from waveport.project.buildfiles.artifacts import Artifact, Place
from waveport.project.buildfiles.cmake.variables import is_true
from waveport.project.buildfiles.disk import absolute, in_tree
from waveport.project.buildfiles.machine import Table
from waveport.project.buildfiles.switches import Configuration, Vendor
from waveport.project.buildfiles.values import (
    ALWAYS,
    NO_WORDS,
    UNDECIDED,
    UNKNOWN,
    Item,
    Truth,
    Words,
    surely,
)
from waveport.project.files import is_source

if TYPE_CHECKING:
    from waveport.project.buildfiles.cmake.interpreter import Interpreter

# The property that each command adds to, with or without `target_` or `add_` before it.
PROPERTIES = {
    "sources": "SOURCES",
    "include_directories": "INCLUDE_DIRECTORIES",
    "compile_definitions": "COMPILE_DEFINITIONS",
    "compile_options": "COMPILE_OPTIONS",
    "compile_features": "COMPILE_FEATURES",
    "definitions": "COMPILE_OPTIONS",
    "link_libraries": "LINK_LIBRARIES",
}
_KEYWORDS = frozenset(
    {"STATIC", "SHARED", "MODULE", "OBJECT", "EXCLUDE_FROM_ALL", "SYSTEM", "BEFORE", "AFTER"}
)
_INNERMOST = re.compile(r"\$<((?:(?!\$<)[^>])*)>")


@dataclass(frozen=True)
class Directory:
    folder: str
    scope: Table
    properties: Table


@dataclass(frozen=True, eq=False)
class Target:
    kind: str
    name: str
    at: Place
    directory: Directory
    properties: Table


class Targets:
    def __init__(self, machine: "Interpreter") -> None:
        self._machine = machine
        self._by_name = machine.table()
        self._made = machine.table()  # whether each target usually is
        self._of_sources = machine.table()
        self._words_of: dict[tuple[int, str, str], list[str]] = {}

    def exists(self, name: str) -> Truth:
        if target := self._by_name.get(name):
            made = self._made.get(target) or NO_WORDS
            return ALWAYS if made.fixed else made.holds(bool)
        vendor = {"hip": Vendor.AMD, "roc": Vendor.AMD, "CUDA": Vendor.NVIDIA}.get(
            name.partition("::")[0]
        )
        if vendor and "::" in name:
            return surely(self._machine.is_on(vendor, name))
        return UNDECIDED if "::" in name else Truth(False)

    def add(self, kind: str, values: Sequence[Words], texts: Sequence[str]) -> None:
        machine = self._machine
        if "ALIAS" in texts[1:2]:
            machine.assign(self._by_name, texts[0], self._by_name.get(texts[-1]))
            return
        target = Target(kind, texts[0], machine.at, machine.directory, machine.table())
        machine.assign(self._by_name, target.name, target)
        machine.assign(self._made, target, Words.of(["made"], machine.at))
        if "IMPORTED" not in texts:
            self.extend(target.properties, "SOURCES", values[1:])

    def add_to(self, name: str, key: str, values: Sequence[Words]) -> None:
        """As the `target_…` commands do."""
        if (target := self._by_name.get(name)) is None:
            texts = (item.value for value in values for item in value.items)
            self._machine.mention(texts, self._machine.folder)
            return
        groups: dict[str, list[Words]] = {"PUBLIC": [], "PRIVATE": [], "INTERFACE": []}
        group = groups["PUBLIC"]
        for value in values:
            if (text := value.text()) in groups:
                group = groups[text]
            else:
                group.append(value)
        self.extend(target.properties, key, groups["PUBLIC"] + groups["PRIVATE"])
        self.extend(target.properties, f"INTERFACE_{key}", groups["PUBLIC"] + groups["INTERFACE"])

    def extend(self, table: Table, key: str, values: Sequence[Words]) -> None:
        machine = self._machine
        items = [i for value in values for i in value.items if i.value not in _KEYWORDS]
        if not items:
            return
        if key.endswith(("SOURCES", "INCLUDE_DIRECTORIES")):
            language = self._languages[0]
            items = [
                item._replace(value=absolute(item.value, machine.folder))
                for item in _generated(items, language, keeps_doubtful=True)
            ]
            machine.handle(item.value for item in items)
        elif key.endswith("COMPILE_DEFINITIONS"):
            machine.handle(f"-D{item.value.removeprefix('-D')}" for item in items)
        elif key.endswith("COMPILE_OPTIONS"):
            machine.handle(item.value for item in items)
        old = table.get(key) or NO_WORDS
        machine.spend(len(items) + len(old.items) // 16)
        machine.assign(table, key, Words((*old.items, *items), False))

    def set_property(
        self, kind: str, names: Sequence[Words], key: str, values: Sequence[Words]
    ) -> None:
        machine = self._machine
        texts = [item.value for each in names for item in each.items]
        if kind == "SOURCE" and key == "LANGUAGE" and Words.chained(values).text() == "HIP":
            machine.result.toolkits.setdefault(Vendor.AMD, machine.at)
            machine.mention(texts, machine.folder)
        for name in texts:
            if kind == "TARGET" and (target := self._by_name.get(name)):
                self.extend(target.properties, key, values)
            elif kind == "SOURCE" and key.startswith("COMPILE_"):
                table = self._of_sources.setdefault(in_tree(absolute(name, machine.folder)), {})
                self.extend(table, key, values)

    def get_property(self, name: str, key: str) -> Words | None:
        target = self._by_name.get(name)
        return target.properties.get(key) if target else None

    # As artifacts

    @property
    def _languages(self) -> tuple[str, str]:
        return "CUDA" if self._machine.configuration is Configuration.NVIDIA else "HIP", "CXX"

    def artifacts(self) -> Iterator[Artifact]:
        machine = self._machine
        for target, made in self._made.items():
            if not isinstance(target, Target) or not made:
                continue
            keys = ("SOURCES", "INTERFACE_SOURCES")
            listed = [i for key in keys for i in (target.properties.get(key) or NO_WORDS).items]
            items = [item.only_if(made.items[0].usual) for item in listed]
            sources, optional = machine.sources(items, target.directory.folder)
            libraries = tuple((target.properties.get("LINK_LIBRARIES") or NO_WORDS).usual())
            if not any(map(is_source, sources)) or self._cannot_link(made, libraries):
                continue
            used = self._used_by(target)
            gpu, host = self._languages
            is_hip_in_cxx = gpu == "HIP" and not machine.enables_hip
            folder = target.directory.folder
            yield Artifact(
                "cmake",
                target.kind,
                target.name,
                target.at,
                sources,
                machine.flags(self._words(target, used, host if is_hip_in_cxx else gpu), folder),
                machine.flags(self._words(target, used, host), folder),
                libraries,
                optional,
                {
                    path: machine.flags(_flag_words(table, "", gpu), folder)
                    for path in sources
                    if (table := self._of_sources.get(path))
                },
                hipified=machine.result.hipifies is not None,
                # PyTorch's flags come with its libraries.
                for_pytorch=machine.finds_pytorch and bool(target.properties.get("LINK_LIBRARIES")),
            )

    def _cannot_link(self, made: Words, libraries: Sequence[str]) -> bool:
        """Nobody switches a target on for AMD that links NVIDIA's toolkit there too."""
        is_for_amd = self._machine.configuration is not Configuration.NVIDIA
        needs_toolkit = any(n.startswith("CUDA::") and not self._by_name.get(n) for n in libraries)
        return is_for_amd and needs_toolkit and made.items[0].usual is False

    def _used_by(self, target: Target) -> list[Target]:
        """The targets whose usage requirements it takes on."""
        order = [target]
        for each in order:
            key = "LINK_LIBRARIES" if each is target else "INTERFACE_LINK_LIBRARIES"
            linked = _generated((each.properties.get(key) or NO_WORDS).items, "CXX")
            self._machine.spend(len(linked) + 1)
            found = (self._by_name.get(item.value) for item in linked if item.usual)
            order += (other for other in dict.fromkeys(found) if other and other not in order)
        return order[1:]

    def _words(self, target: Target, used: Sequence[Target], language: str) -> Iterator[str]:
        def variable(name: str) -> str:
            return (self._machine.variables.raw(name, target.directory.scope) or NO_WORDS).text(" ")

        own = (target.properties.get(f"{language}_STANDARD") or NO_WORDS).usual()
        standard = (
            own[-1]
            if own
            else variable(f"CMAKE_{language}_STANDARD") or variable("CMAKE_CXX_STANDARD")
        )
        if standard in ("17", "20", "23"):
            yield f"-std=c++{standard}"
        yield from _split(variable(f"CMAKE_{language}_FLAGS"))
        for name in {"HIP": "HIP_HIPCC_FLAGS", "CUDA": "CUDA_NVCC_FLAGS"}.get(language, "").split():
            yield from _split(variable(name))
        tables = [(target.directory.properties, ""), (target.properties, "")]
        for table, prefix in (*tables, *((other.properties, "INTERFACE_") for other in used)):
            key = id(table), prefix, language
            if key not in self._words_of:
                self._words_of[key] = list(_flag_words(table, prefix, language))
            self._machine.spend(len(self._words_of[key]) // 4)
            yield from self._words_of[key]


def _flag_words(table: Table, prefix: str, language: str) -> Iterator[str]:
    def usual(key: str) -> list[str]:
        items = (table.get(prefix + key) or NO_WORDS).items
        return [item.value for item in _generated(items, language) if item.usual]

    yield from (f"-I{folder}" for folder in usual("INCLUDE_DIRECTORIES"))
    yield from (f"-D{each.removeprefix('-D')}" for each in usual("COMPILE_DEFINITIONS"))
    for option in usual("COMPILE_OPTIONS"):
        yield from (
            _split(option.removeprefix("SHELL:"))
            if " -" in option or option.startswith("SHELL:")
            else [option]
        )
    yield from _split(" ".join(usual("COMPILE_FLAGS")))
    for feature in usual("COMPILE_FEATURES"):
        if feature.endswith(("_std_20", "_std_23")):
            yield f"-std=c++{feature[-2:]}"


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line) if '"' in line or "'" in line else line.split()
    except ValueError:
        return []


def _generated(
    items: Sequence[Item[str]], language: str, keeps_doubtful: bool = False
) -> list[Item[str]]:
    """With generator expressions evaluated. One that holds a list spans several items."""
    result: list[Item[str]] = []
    opened = ""
    for item in items:
        if not opened and "$<" not in item.value:
            result.append(item)
            continue
        text = opened + item.value
        opened = f"{text};" if text.count("$<") > text.count(">") and len(text) < 20_000 else ""
        if opened:
            continue
        for _ in range(20):
            text, changed = _INNERMOST.subn(
                lambda m: _expression(m[1], language, keeps_doubtful), text
            )
            if not changed:
                break
        result += (item._replace(value=each) for each in text.split(";") if each)
    return result


def _expression(body: str, language: str, keeps_doubtful: bool) -> str:
    name, _, rest = body.partition(":")
    parts = rest.split(",")
    if name in ("1", "BUILD_INTERFACE", "BUILD_LOCAL_INTERFACE", "LINK_ONLY"):
        return rest
    if name in ("0", "INSTALL_INTERFACE", "TARGET_OBJECTS"):
        return ""
    if name == UNKNOWN:
        return rest if keeps_doubtful else ""
    if name in ("AND", "OR"):
        decides = "0" if name == "AND" else "1"
        return decides if decides in parts else UNKNOWN if UNKNOWN in rest else parts[0]
    if name == "IF" and len(parts) == 3 and parts[0] != UNKNOWN:
        return parts[1] if parts[0] == "1" else parts[2]
    holds = {
        "BOOL": is_true(rest),
        "NOT": rest == "0",
        "STREQUAL": parts[0] == parts[-1],
        "COMPILE_LANGUAGE": language in parts,
        "CONFIG": "Release" in parts,
        "PLATFORM_ID": "Linux" in parts,
    }.get(name)
    return UNKNOWN if holds is None or UNKNOWN in rest else str(int(holds))
