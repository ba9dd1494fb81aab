"""From a makefile's rules to the sources that they compile, and with which compiler."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from waveport.project.buildfiles.artifacts import Artifact, Place
from waveport.project.buildfiles.disk import absolute
from waveport.project.buildfiles.machine import Table
from waveport.project.buildfiles.make.expansion import stem_of
from waveport.project.buildfiles.switches import Configuration, Vendor
from waveport.project.buildfiles.values import NO_WORDS, UNKNOWN, Item, Words
from waveport.project.files import is_source

if TYPE_CHECKING:
    from waveport.project.buildfiles.make.interpreter import Interpreter

_FOR_AMD = re.compile(r"hipcc|hipify|amdclang|-x ?hip\b|--offload-arch=gfx", re.IGNORECASE)
_FOR_NVIDIA = re.compile(r"\bnvcc\b|-gencode|-arch[= ]sm_")
_COMPILES_NOTHING = re.compile(
    r"(?i)[@-]*(\$[({])?(rm|echo|mkdir|clang[-_](format|tidy)|install(_data)?|[ce]tags)\b"
)
_NVCC = ("$(NVCC)", "${NVCC}")
_SUFFIX_RULE = re.compile(r"(\.\w+)(\.o)")
_MOST_STEPS_TO_A_SOURCE = 3


@dataclass(frozen=True, eq=False)
class Rule:
    targets: Words
    needs: Words
    static: str | None  # the pattern of a static pattern rule
    at: Place
    table: Table


class Rules:
    def __init__(self, machine: "Interpreter") -> None:
        self._machine = machine
        self._made = machine.table()  # whether each rule usually is
        self._recipes: dict[tuple[Rule, str], tuple[str, Words]] = {}

    def add(self, targets: Words, needs: Words, static: str | None) -> Rule:
        machine = self._machine
        if suffixes := _SUFFIX_RULE.fullmatch(targets.text()):
            targets, needs = (Words.of([f"%{suffixes[n]}"], machine.at) for n in (2, 1))
        rule = Rule(targets, needs, static, machine.at, machine.table())
        machine.assign(self._made, rule, Words.of(["made"], machine.at))
        return rule

    def add_recipe(self, rule: Rule, line: Item[str]) -> None:
        old = rule.table.get("recipe") or NO_WORDS
        self._machine.spend(len(old.items) // 16)
        self._machine.assign(rule.table, "recipe", Words((*old.items, line)))

    def artifacts(self) -> Iterator[Artifact]:
        """Any target may be asked for, so every rule counts."""
        made = {r: m.items[0].usual for r, m in self._made.items() if isinstance(r, Rule) and m}
        patterns = [
            rule for rule in made if "%" in rule.targets.text() and rule.table.get("recipe")
        ]
        explicit = [rule for rule in made if "%" not in rule.targets.text()]
        jobs: list[tuple[Rule, Item[str], Words]] = []
        for rule in explicit:
            for target in rule.targets.items if rule.table.get("recipe") else ():
                stem = stem_of(rule.static, target.value) if rule.static else None
                jobs.append((rule, target.only_if(made[rule]), _with_stem(rule.needs, stem)))
        done = {target.value for _, target, _ in jobs}
        wanted = [item for rule in explicit if not rule.static for item in rule.needs.items]
        for _ in range(_MOST_STEPS_TO_A_SOURCE):
            fresh = {item.value: item for item in wanted if item.value not in done}
            done |= fresh.keys()
            more = [job for item in fresh.values() for job in self._implicit(item, patterns)]
            jobs += more
            wanted = [item for _, _, needs in more for item in needs.items]
        for job in jobs:
            if artifact := self._artifact(*job):
                yield artifact

    def _implicit(
        self, target: Item[str], patterns: list[Rule]
    ) -> Iterator[tuple[Rule, Item[str], Words]]:
        self._machine.spend(len(patterns))
        if UNKNOWN in target.value and target.value.endswith((UNKNOWN, ".o")):
            self._machine.result.opaque.add((target.at, self._machine.folder))
        for rule in patterns:
            for pattern in rule.targets.items:
                if (stem := stem_of(pattern.value, target.value)) is not None:
                    needs = _with_stem(rule.needs, stem)
                    yield rule, target, Words(tuple(i._replace(at=target.at) for i in needs.items))

    def _found(self, name: str) -> str:
        machine = self._machine
        folders = [".", *re.split(r"[: ]", machine.expansion.get("VPATH").text(" "))]
        machine.spend(len(folders) // 4)
        places = (posixpath.join(folder, name) for folder in folders)
        return next((p for p in places if machine.disk.is_file(absolute(p, machine.folder))), name)

    def _recipe(self, rule: Rule, target: str, needs: Words) -> Words:
        """A pattern's recipe is expanded once for each folder of sources."""
        expansion, first = self._machine.expansion, needs.items[:1]
        is_pattern = first and (rule.static or "%" in rule.targets.text())
        folder, name = posixpath.split(first[0].value) if is_pattern else ("", "")
        if is_pattern and (rule, folder) in self._recipes:
            old, recipe = self._recipes[rule, folder]
            items = (
                first[0]._replace(value=i.value.removesuffix(old) + name)
                if posixpath.basename(i.value) == old
                else i
                for i in recipe.items
            )
            return Words(tuple(items), recipe.fixed)
        bound = {"@": Words.of([target], rule.at), "<": Words(first), "^": needs}
        lines = [i for i in rule.table["recipe"].items if not _COMPILES_NOTHING.match(i.value)]
        recipe = expansion.with_bound(
            bound, lambda: Words.chained([expansion.of(i.value, i.at) for i in lines])
        )
        if is_pattern and sum(is_source(item.value) for item in recipe.items) <= 1:
            self._recipes[rule, folder] = name, recipe
        return recipe

    def _artifact(self, rule: Rule, target: Item[str], needs: Words) -> Artifact | None:
        machine, expansion = self._machine, self._machine.expansion
        machine.at = rule.at
        needs = needs.map(lambda name: self._found(name) if is_source(name) else name)
        recipe = self._recipe(rule, target.value, needs)
        line = recipe.text(" ")
        if any(i.value.startswith(_NVCC) for i in rule.table["recipe"].items):
            line += "" if expansion.get("NVCC").items else " nvcc"  # an outer makefile names it
        vendor = (
            Vendor.AMD
            if _FOR_AMD.search(line)
            else Vendor.NVIDIA
            if _FOR_NVIDIA.search(line)
            else None
        )
        named = [item for item in recipe.items if is_source(item.value)]
        named = [
            each
            for item in named
            for each in (expansion.wildcard(item).items if "*" in item.value else [item])
        ]
        if vendor is Vendor.AMD and named:
            machine.result.toolkits.setdefault(vendor, rule.at)
            machine.result.hipifies = rule.at if "hipify" in line else machine.result.hipifies
        is_for_nvidia = machine.configuration is Configuration.NVIDIA
        may_be_amd = any(_FOR_AMD.search(item.value) for item in recipe.items)
        if vendor is (Vendor.AMD if is_for_nvidia else Vendor.NVIDIA) and (
            is_for_nvidia or not may_be_amd
        ):
            return None
        real = [
            item for item in named if machine.disk.is_file(absolute(item.value, machine.folder))
        ]
        sources, optional = machine.sources([i.only_if(target.usual) for i in real], machine.folder)
        if not sources:
            return None
        if (
            vendor is None
            and not is_for_nvidia
            and any(path.lower().endswith(".cu") for path in sources)
        ):
            machine.mention((item.value for item in real), machine.folder)
            return None
        words = [item.value.replace('\\"', '"') for item in recipe.items if item.usual]
        flags = machine.flags(words, machine.folder)
        libraries = tuple(
            word[2:] for word in words if re.fullmatch(r"-l\w+", word) and word != "-lineinfo"
        )
        return Artifact(
            "make",
            "rule",
            target.value,
            rule.at,
            sources,
            flags,
            flags,
            libraries,
            optional,
            hipified="hipify" in line,
        )


def _with_stem(needs: Words, stem: str | None) -> Words:
    return needs if stem is None else needs.map(lambda name: name.replace("%", stem, 1))
