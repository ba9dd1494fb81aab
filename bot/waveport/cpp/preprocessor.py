"""Walks a file and its headers as one pass of an AMD build does, and records what it chose."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from waveport.cpp import conditions, guards
from waveport.cpp.conditions import Absent, Definition
from waveport.cpp.directives import (
    Branch,
    Conditional,
    Directives,
    ErrorDirective,
    Include,
    Node,
    Possible,
    Undef,
)
from waveport.cpp.limits import MAX_HEADERS, Deadline, UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.text import Range
from waveport.vendors.headers import PYTORCH_HEADERS
from waveport.vendors.libraries import library_of_header
from waveport.vendors.naming import names_amd

_EARLIER_KEPT = 3  # decisions of one conditional: for the other pass, and for another target

Arms = frozenset[tuple[str, int]]  # branches to take where they may be: their paths and offsets


class Headers(Protocol):
    def header(self, include: Include) -> Directives | None:
        """The project's file that `include` names, if there is one."""

    def guards(self, directives: Directives) -> Mapping[str, Definition]:
        """`guards_shown_by`, cached."""


@dataclass(eq=False, slots=True)
class Choice:
    conditional: Conditional
    taken: Branch | None
    certain: bool
    outer: "Choice | None"
    passed_over: Sequence[Branch] = ()  # the other branches that a build may take

    @property
    def start(self) -> int:
        return self.conditional.branches[0].span.start


@dataclass(eq=False)
class Inclusion:
    """What one pass made of one file."""

    directives: Directives
    certain: bool  # False if the include that led here stands under an unknown condition
    way_in: tuple[int, ...]  # the offset of each include that led here, outermost first
    dead: list[Range] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    includes: list[Include] = field(default_factory=list)
    errors: list[ErrorDirective] = field(default_factory=list)
    definitions: list[Macro] = field(default_factory=list)
    undefined: list[Undef] = field(default_factory=list)  # for certain

    def choices_around(self, offset: int) -> list[Choice]:
        before = bisect_right(self.choices, offset, key=lambda choice: choice.start)
        choice, around = self.choices[before - 1] if before else None, []
        while choice:
            if choice.taken and choice.taken.span.end <= offset < choice.taken.end:
                around.append(choice)
            choice = choice.outer
        return around


class Preprocessor:
    def __init__(
        self,
        headers: Headers,
        predefined: Mapping[str, Definition],
        deadline: Deadline,
        arms: Arms = frozenset(),
    ) -> None:
        self._arms = arms
        self._headers = headers
        self._deadline = deadline
        self._table = dict(predefined)
        self._stack: list[Directives] = []
        self.inclusions: dict[str, Inclusion] = {}
        self.macros: dict[str, Macro] = {}  # the last definition of each, #undef or not
        self.perhaps_defined: set[str] = set()  # in a branch that we could not rule out
        self.tested: set[str] = set()
        self.unportable_include: Include | None = None  # the first of a library such as CUTLASS

    def read(
        self, directives: Directives, certain: bool = True, way_in: tuple[int, ...] = ()
    ) -> None:
        path = directives.file.path
        if path in self.inclusions:
            self._refuse_cycle(directives)
            return
        if len(self.inclusions) > MAX_HEADERS:
            raise UnanalysableError(f"includes more than the limit of {MAX_HEADERS:,} headers")
        inclusion = self.inclusions[path] = Inclusion(directives, certain, way_in)
        for name, definition in self._headers.guards(directives).items():
            self._table.setdefault(name, definition)
        self._stack.append(directives)
        self._walk(directives.nodes, inclusion, certain, None)
        self._stack.pop()

    def _refuse_cycle(self, directives: Directives) -> None:
        if directives not in self._stack:
            return
        cycle = self._stack[self._stack.index(directives) :]
        if not any(
            file.has_pragma_once or any(isinstance(node, Conditional) for node in file.nodes)
            for file in cycle
        ):
            names = " includes ".join(file.file.path for file in [*cycle, directives])
            raise UnanalysableError(f"an include cycle has no guard: {names}")

    def definition(self, name: str) -> Definition:
        return self._table.get(name) or guards.assumed(name)

    def _walk(
        self, nodes: list[Node], inclusion: Inclusion, certain: bool, outer: Choice | None
    ) -> None:
        for node in nodes:
            if isinstance(node, Macro):
                macro = node if certain else node.doubted
                self._table[node.name] = self.macros[node.name] = macro
                inclusion.definitions.append(macro)
            elif isinstance(node, Conditional):
                self._choose(node, inclusion, certain, outer)
            elif isinstance(node, Include):
                inclusion.includes.append(node)
                if node.name.startswith(PYTORCH_HEADERS):  # its translator renames this
                    self._table.setdefault("CUDA_VERSION", self._table["TORCH_HIP_VERSION"])
                library = library_of_header(node.name)
                if library and not library.drop_in and certain and not self.unportable_include:
                    self.unportable_include = node
                if header := self._headers.header(node):
                    self.read(header, certain, (*inclusion.way_in, node.span.start))
            elif isinstance(node, Undef):
                self._table[node.name] = Absent.UNDEFINED if certain else Absent.UNKNOWN
                inclusion.undefined += [node] * (outer is None or outer.certain)
            else:
                inclusion.errors.append(node)

    def _choose(
        self, conditional: Conditional, inclusion: Inclusion, certain: bool, outer: Choice | None
    ) -> None:
        self._deadline.tick()
        possible = self._decided(conditional)
        # Text can hold one branch only. The last is the one that a build without flags takes.
        taken, holds = possible[-1] if possible else (None, True)
        decided = len(possible) <= 1 and holds
        inclusion.choices.append(choice := Choice(conditional, taken, decided, outer))
        if len(possible) > 1:
            arms = [branch for branch, _ in possible]
            wanted = (arm for arm in arms if (arm.span.file.path, arm.span.start) in self._arms)
            choice.taken = taken = next(wanted, taken)
            choice.passed_over = [arm for arm in arms if arm is not taken]
        if taken:
            self._walk(taken.nodes, inclusion, certain and decided, choice)
        for branch in conditional.branches:
            if branch is not taken:
                inclusion.dead.append((branch.span.end, branch.end))
                still_possible = branch in choice.passed_over
                if still_possible:
                    self.perhaps_defined.update(branch.defined_names)
                for name in branch.defined_names:
                    if name not in self._table:
                        self._table[name] = Absent.UNKNOWN if still_possible else Absent.UNDEFINED

    def _decided(self, conditional: Conditional) -> Possible:
        """A header is walked for each includer, and its tests mostly see the same macros."""
        table = self._table
        for before, possible in conditional.decisions:
            if [*before.values()] == [*map(table.get, before)]:
                self.tested.update(before)
                return possible
        seen: dict[str, Definition | None] = {}
        possible = _possible_branches(
            conditional, lambda name: seen.setdefault(name, table.get(name)) or guards.assumed(name)
        )
        conditional.decisions[:] = [(seen, possible), *conditional.decisions[:_EARLIER_KEPT]]
        self.tested.update(seen)
        return possible


def _possible_branches(conditional: Conditional, lookup: Callable[[str], Definition]) -> Possible:
    possible: Possible = []
    for branch in conditional.branches:
        holds = conditions.evaluate(branch.tokens, lookup)
        if holds is None and guards.is_taken_by_amd(branch, conditional):
            return [(branch, True)]
        if holds is None:
            possible.append((branch, False))
        elif holds:
            # `#if USE_CUDA … #elif USE_HIP`: a chain that names AMD has settled the matter.
            for_amd = any(map(names_amd, branch.words))
            return [(branch, True)] if for_amd else [*possible, (branch, True)]
    return possible
