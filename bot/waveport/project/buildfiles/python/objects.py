"""Python's values, as far as reading a script without running it can know them."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.machine import Table
from waveport.project.buildfiles.values import (
    UNDECIDED,
    UNKNOWN,
    Item,
    Truth,
    Usual,
    merged,
    surely,
)

_MOST_ALTERNATIVES = 8
NOWHERE = Place("", 0, 0)

Value = Any  # one of the classes below, a text, a number or a tuple of values


class Nothing:
    """Python's None. Ours means that a name is unset."""

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return "None"


NOTHING = Nothing()


class PathText(str):
    """A pathlib.Path."""

    __slots__ = ()


@dataclass(frozen=True)
class Unknown:
    name: str = ""  # such as "torch.version.hip", for what was imported from elsewhere
    holds: tuple[str, ...] = ()  # the sources that it was made from


@dataclass(frozen=True, eq=False)
class Either:
    first: Value
    second: Value
    usual: Usual  # whether it is the first
    size: int


@dataclass(eq=False)
class List:
    table: Table  # its items, under ""

    @classmethod
    def of(cls, items: "list[Item[Value]]") -> "List":
        return cls({"": Items(tuple(items))})


@dataclass(frozen=True, eq=False)
class Items:
    items: tuple[Item[Value], ...]


@dataclass(eq=False)
class Dictionary:
    table: Table = field(default_factory=dict)


@dataclass(eq=False)
class Scope:
    """Of a module, a class or a call."""

    path: str
    outer: "Scope | None" = None
    table: Table = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope


@dataclass(frozen=True)
class Imported:
    """A module of the project, or a name in it. It is read once something needs it."""

    path: str
    name: str | None = None


@dataclass(frozen=True, eq=False)
class Method:
    owner: Value
    name: str


@dataclass(eq=False)
class Extension:
    kind: str
    at: Place
    table: Table  # its arguments, by name


def either(first: Value, second: Value, usual: Usual) -> Value:
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, Items):
        return Items(tuple(merged(first.items, second.items, usual)))
    if type(first) is type(second) and first == second:
        return first
    size = sum(each.size if isinstance(each, Either) else 1 for each in (first, second))
    if size <= _MOST_ALTERNATIVES:
        return Either(first, second, usual, size)
    leaves = [*alternatives(first), *alternatives(second)]
    if any(isinstance(leaf, List) for leaf in leaves):
        return List.of(merged(items_of(first), items_of(second), usual))
    unknown = Unknown(holds=tuple(text for leaf in leaves for text in texts_in(leaf)))
    return (
        unknown if usual is None else Either(usually(first if usual else second), unknown, True, 2)
    )


def alternatives(value: Value) -> list[Value]:
    if isinstance(value, Either):
        return alternatives(value.first) + alternatives(value.second)
    return [value]


def usually(value: Value) -> Value:
    while isinstance(value, Either):
        value = Unknown() if value.usual is None else value.first if value.usual else value.second
    return value


def for_each(function: Callable[..., Value], *values: Value) -> Value:
    """Applies `function` to each combination of alternatives."""
    open_ones = [index for index, value in enumerate(values) if isinstance(value, Either)]
    if not open_ones:
        return function(*values)
    index = open_ones[0]
    choice, before, after = values[index], values[:index], values[index + 1 :]
    if len(open_ones) > 2:
        return either(function(*map(usually, values)), Unknown(), True)
    first, second = (for_each(function, *before, v, *after) for v in (choice.first, choice.second))
    return either(first, second, choice.usual)


def items_of(value: Value, at: Place = NOWHERE) -> list[Item[Value]]:
    """What a loop over it may see."""
    if isinstance(value, List):
        return list(value.table[""].items)
    if isinstance(value, Either):
        return merged(items_of(value.first, at), items_of(value.second, at), value.usual)
    if isinstance(value, tuple | str):
        return [Item(each, at) for each in value[:10_000]]
    if isinstance(value, Dictionary):
        return [Item(key, at) for key, each in value.table.items() if each is not None]
    if isinstance(value, Unknown) and value.holds:
        return [Item(text, at, None) for text in value.holds]
    return [] if value is NOTHING else [Item(Unknown(), at, None)]


def texts_in(value: Value, depth: int = 3) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Unknown):
        yield from value.holds
    elif isinstance(value, Either):
        for each in alternatives(value):
            yield from texts_in(each, depth)
    elif depth and isinstance(value, List | tuple):
        for item in items_of(value)[: 10 ** (depth + 1)]:
            yield from texts_in(item.value, depth - 1)


def truth_of(value: Value) -> Truth:
    if isinstance(value, Either):
        first, second = truth_of(value.first), truth_of(value.second)
        if first.usual == second.usual:
            return Truth(first.usual, first.fixed and second.fixed)
        return UNDECIDED if value.usual is None else Truth((first if value.usual else second).usual)
    if isinstance(value, List):
        usual = {item.usual for item in items_of(value)}
        return Truth(True in usual or (None if None in usual else False), not usual - {True})
    if isinstance(value, Unknown | Method) or (isinstance(value, str) and value == UNKNOWN):
        return UNDECIDED
    return surely(items_of(value) if isinstance(value, Dictionary) else value)


def from_truth(truth: Truth) -> Value:
    return truth.usual if truth.fixed else either(True, False, truth.usual)


def text_of(value: Value) -> str:
    return str(value) if isinstance(value, str | int | float | Nothing) else UNKNOWN


def is_known(value: Value) -> bool:
    """Whether Python's own operators can be used on it."""
    if isinstance(value, tuple):
        return len(value) < 100 and all(not isinstance(v, tuple) and is_known(v) for v in value)
    return (
        UNKNOWN not in value if isinstance(value, str) else isinstance(value, int | float | Nothing)
    )
