"""The ways to start a kernel: through its host launcher, as a launcher does, or by a guess."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from waveport.analysis.events import Assertion, Event, Launch
from waveport.analysis.omissions import chooses_a_vendor
from waveport.analysis.terms import Symbol, Term, formula
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Value
from waveport.checks.infer.arguments import SHARED_BYTES, Arguments, UndraftableError
from waveport.checks.infer.instances import BLOCK, callee_text, completed, traced, uses_of
from waveport.checks.infer.kernels import SECONDS, Home, reached_from
from waveport.checks.infer.shapes import guessed_shape
from waveport.checks.infer.stated import StatedSizes
from waveport.checks.infer.symbolic import (
    WIDTH,
    Symbolic,
    SymbolicProgram,
    constant_behind,
    parts_of,
    spelled,
    substituted,
)
from waveport.cpp.functions import Function
from waveport.cpp.limits import Deadline
from waveport.cpp.overloads import Callee
from waveport.cpp.text import words_of
from waveport.lazy import lazy
from waveport.vendors.targets import MI300X
from waveport.vendors.vocabulary import Topic

_USERS_TRIED, _LAUNCHES_TRIED, _LAUNCHES_TRACED = 4, 2, 8
_USES_TRIED = 6


class Way(Enum):
    LAUNCHER = auto()  # the project's own host function is called
    AS_LAUNCHED = auto()  # the launch is copied out of one
    GUESSED = auto()


class Started(NamedTuple):
    """One launch, in the terms of the case, and all that its kernel does."""

    grid: Sequence[Term]
    block: Sequence[Term]
    events: list[Event]


@dataclass
class Plan:
    way: Way
    call: str
    arguments: Arguments
    launches: list[Started]
    conditions: list[Term] = field(default_factory=list)  # that the launcher holds the case to
    launcher: Function | None = None
    shares_launcher: bool = False  # with other kernels
    is_last_resort: bool = False  # a guess after a likelier launch has failed
    is_amds: bool = False  # at wave 32 the project may start it in another way

    @lazy
    def asks_device(self) -> bool:
        """Whether its launcher sizes a grid by what it has asked the runtime."""
        return any(
            isinstance(part, Symbol)
            and constant_behind(part) is None
            and part.name not in self.arguments.values
            for launch in self.launches
            for term in launch.grid
            for part in parts_of(term)
        )

    @property
    def text(self) -> str:
        return " ".join([*self.arguments.statements, self.call])


class _Site(NamedTuple):
    launch: Launch
    callee: Callee
    run: Symbolic
    sizes: StatedSizes


class Planner:
    """Raises `UnanalysableError`, as its methods do."""

    def __init__(self, home: Home) -> None:
        self._home, deadline = home, Deadline(SECONDS)
        self._host = self._device = SymbolicProgram(home.device, MI300X, deadline)
        if home.host is not home.device:
            self._host = SymbolicProgram(home.host, MI300X, deadline)
        self.refusal = ""  # why a direct launch cannot be drafted

    def plans(self) -> Iterator[Plan]:
        """The most faithful first."""
        for user in self._launchers():
            with suppress(UndraftableError):
                if plan := self._through(user):
                    yield plan
                    break
        try:
            seen: set[str] = set()
            for site in (site for _, sites in self._users for site in sites):
                if (plan := self._as_launched(site)).text not in seen:
                    seen.add(plan.text)
                    yield plan
                if len(seen) == _LAUNCHES_TRIED:
                    break
            for row in (BLOCK,) if seen else (BLOCK, LOGICAL_WARP, WIDTH):
                if (plan := self._guessed(row, is_last_resort=bool(seen))).text not in seen:
                    seen.add(plan.text)
                    yield plan
        except UndraftableError as error:
            self.refusal = str(error)

    def _launchers(self) -> Iterator[Callee]:
        """One that is handed a width comes after its callers, which choose that."""
        for user, _ in self._users:
            for caller in self._choosers(user)[:_USERS_TRIED]:
                yield completed(next(uses_of(self._host, caller, depth=0)))[0]
            yield user

    def _choosers(self, callee: Callee) -> list[Function]:
        """The callers that may give a template its 32 or 64 by the vendor or the width."""
        given = (each for each in callee.scope.bound.values() if isinstance(each, Value))
        if not any(each.number in (LOGICAL_WARP, WIDE_WAVE) for each in given):
            return []
        symbols = self._host.symbols
        return [
            user
            for user in symbols.users_of(callee.function)
            if symbols.topics(user.words) & Topic.WAVE or self._tests_vendor(user)
        ]

    def _tests_vendor(self, function: Function) -> bool:
        symbols = self._host.symbols
        return any(
            function.body.holds(choice.conditional.span)
            and chooses_a_vendor(set(choice.conditional.words))
            for choice in symbols.preprocessor.inclusions[function.span.file.path].choices
        )

    @lazy
    def _users(self) -> list[tuple[Callee, list[_Site]]]:
        """The host functions that launch it, each with template arguments under which it does."""
        host, found = self._host, []
        users = host.symbols.users_of(self._home.function)
        for user in [each for each in users if host.symbols.kind(each) == "host"][:_USERS_TRIED]:
            for use in islice(uses_of(host, user), _USES_TRIED):
                run = traced(host, callee := completed(use)[0])
                launches = (event for event in run.events if isinstance(event, Launch))
                if sites := [
                    self._site(e, c, run) for e in launches for c in e.callees if self._is_ours(c)
                ]:
                    found.append((callee, sites))
                    break
        return found

    def _site(self, launch: Launch, callee: Callee, run: Symbolic) -> _Site:
        bound = (each for each in callee.scope.bound.values() if isinstance(each, Value))
        shared = [launch.shared_bytes.value] if launch.shared_bytes else []
        fixed = (each.term for each in (*launch.block_shape, *bound, *shared))
        return _Site(launch, callee, run, StatedSizes(fixed, self._words))

    @lazy
    def _words(self) -> frozenset[str]:
        spans = reached_from(self._home.device, [self._home.function])
        return frozenset().union(*(words_of(span.code) for span in spans))

    def _is_ours(self, callee: Callee) -> bool:
        ours, theirs = self._home.function, callee.function
        return (
            theirs.name_span.start == ours.name_span.start
            and theirs.span.file.path == ours.span.file.path
        )

    def _on_device(self, callee: Callee) -> Callee:
        """The host pass's choice of a kernel, as the device pass reads that kernel."""
        if self._host is self._device:
            return callee
        namesakes = self._device.symbols.functions(callee.function.name)
        function = next(
            (f for f in namesakes if f.name_span == callee.function.name_span), callee.function
        )
        scope = self._device.root.of(function)
        scope.bound.update(callee.scope.bound)
        return Callee(function, scope, function.parameters)

    def _passed(
        self, callee: Callee, site: _Site | None = None, used: frozenset[str] = frozenset()
    ) -> tuple[Arguments, str, list[Value]]:
        scope = callee.scope
        arguments = Arguments(scope, self._words | used, site.run.holders if site else {})
        arguments.taken.add(callee.function.name)
        given: list[tuple[Value | None, str]] = []
        if site:
            operands = site.launch.arguments
            given += [(site.sizes.in_value(o.value), o.site.spelled.code) for o in operands]
        parameters = [each for each in callee.parameters if not each.is_pack]
        given += [(None, p.default.code if p.default else "") for p in parameters[len(given) :]]
        listed = [
            (each.name, scope.type(each.type), value, written)
            for each, (value, written) in zip(parameters, given, strict=False)
        ]
        for name, of_type, value, _ in listed:
            arguments.reserve(name, of_type, value)
        passed = [arguments.passed(*each) for each in listed]
        if not any(not each.is_const for each in arguments.pointers.values()):
            raise UndraftableError("it takes no pointer that it could write through")
        return arguments, ", ".join(text for text, _ in passed), [value for _, value in passed]

    def _through(self, launcher: Callee) -> Plan | None:
        function = launcher.function
        if launcher.scope.enclosing_class and "static" not in function.specifier_words:
            return None
        arguments, listed, values = self._passed(launcher, used=function.words)
        run = traced(self._host, launcher, values)
        launches = [e for e in run.events if isinstance(e, Launch) and len(e.callees) == 1]
        ours = [each for each in launches if self._is_ours(each.callees[0])]
        touches = (
            _memories(operand.value) & arguments.pointers.keys()
            for each in ours
            for operand in each.arguments
        )
        if not any(touches):
            return None
        others = [
            each for each in launches if each not in ours and each.callees[0].function.has_body
        ]
        started = []
        for launch in islice([*ours[: _LAUNCHES_TRACED // 2], *others], _LAUNCHES_TRACED):
            kernel = self._on_device(completed(launch.callees[0])[0])
            events = traced(self._device, kernel, [each.value for each in launch.arguments]).events
            started.append(Started(_terms(launch.grid.value), _terms(launch.block.value), events))
        call = f"{callee_text(launcher)}({listed})"
        return Plan(
            Way.LAUNCHER,
            call,
            arguments,
            started,
            _conditions(run, ours[0]),
            function,
            bool(others),
            is_amds=bool(self._choosers(launcher)),
        )

    def _as_launched(self, site: _Site) -> Plan:
        callee, is_guess = completed(site.callee)
        arguments, listed, values = self._passed(callee, site)
        arguments.guesses += ["the template's arguments"] * is_guess
        launch, freed = site.launch, site.sizes.in_value
        grid = [arguments.in_case(each.term, "blocks") for each in freed(launch.grid.value).parts]
        block = [
            arguments.in_case(each.term, "threads", None if axis else BLOCK)
            for axis, each in enumerate(freed(launch.block.value).parts)
        ]
        shared = freed(launch.shared_bytes.value).term if launch.shared_bytes else 0
        shared = arguments.in_case(shared, "shared_bytes", SHARED_BYTES)
        events = traced(self._device, self._on_device(callee), values).events
        call = _launch_text(callee, grid, block, shared, listed)
        conditions = [
            substituted(site.sizes.in_term(each), arguments.renamed.get)
            for each in _conditions(site.run, launch)
        ]
        user = next(user for user, sites in self._users if any(each is site for each in sites))
        is_chosen = (self._choosers(user) or self._choosers(callee)) and "64" in words_of(call)
        is_amds = bool(is_chosen) or self._tests_vendor(user.function)
        started = [Started(grid, block, events)]
        return Plan(Way.AS_LAUNCHED, call, arguments, started, conditions, is_amds=is_amds)

    def _guessed(self, row: Term, is_last_resort: bool) -> Plan:
        callee, is_guess = completed(next(uses_of(self._device, self._home.function, depth=1)))
        arguments, listed, values = self._passed(callee)
        arguments.guesses += [*["the template's arguments"] * is_guess, "the grid and the block"]
        events = traced(self._device, callee, values).events
        grid, block = guessed_shape(callee, events, arguments, row)
        shared = SHARED_BYTES if {"extern", "__shared__"} <= self._words else 0
        call = _launch_text(callee, grid, block, shared, listed)
        return Plan(
            Way.GUESSED,
            call,
            arguments,
            [Started(grid, block, events)],
            is_last_resort=is_last_resort,
        )


def _terms(sizes: Value) -> list[Term]:
    return [Symbol("?") if each.term is None else each.term for each in sizes.parts]


def _memories(value: Value) -> set[str]:
    own = {value.memory.name} if value.memory else set()
    return own.union(*(_memories(inner) for _, inner in value.fields))


def _conditions(run: Symbolic, launch: Launch) -> list[Term]:
    tests = [event.test for event in run.events[: launch.time] if isinstance(event, Assertion)]
    return [
        formula(t.symbol, t.left.term, t.right.term)
        for t in (*launch.guards, *tests)
        if t.symbol[0] != "?"
    ]


def _launch_text(
    callee: Callee, grid: list[Term], block: list[Term], shared: Term, listed: str
) -> str:
    def sizes(terms: list[Term]) -> str:
        while len(terms) > 1 and terms[-1] == 1:
            terms = terms[:-1]
        text = ", ".join(map(spelled, terms))
        return f"dim3({text})" if len(terms) > 1 else text

    configuration = [sizes(grid), sizes(block), *[spelled(shared)] * (shared != 0)]
    return f"{callee_text(callee)}<<<{', '.join(configuration)}>>>({listed})"
