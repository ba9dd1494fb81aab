"""Deduces a template's parameters by matching a pattern, such as `Vec<T, N>*`, with an argument."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from waveport.cpp.declarations import Parameter
from waveport.cpp.spelling import parse_type
from waveport.cpp.text import Span, words_of
from waveport.cpp.types import ILL_FORMED, UNKNOWN_TYPE, Argument, Type, same
from waveport.lazy import lazy

if TYPE_CHECKING:
    from waveport.cpp.scopes import Scope

T = TypeVar("T")


@dataclass(frozen=True)
class _Free:
    """A parameter that is a number, and not yet deduced. One that is a type is named `$T`."""

    name: str
    number: None = None


class Deduction:
    """`holds` is False once a match fails, and None once one cannot be decided."""

    def __init__(self, home: "Scope", parameters: Sequence[Parameter], at: Span) -> None:
        self.holds: bool | None = True
        self.specificity = 0  # how much the patterns spell out
        self.result = home.unbound(parameters, at)
        self.deduced: set[str] = set()
        self._home, self._parameters = home, parameters

    @lazy
    def _patterns(self) -> "Scope":
        scope = self._home.inner(at=self.result.at)
        for each in self._parameters:
            scope.bind(each.name, Type(f"${each.name}") if each.is_type else _Free(each.name))
        return scope

    def require(self, holds: bool | None) -> None:
        if self.holds is not False and not holds:
            self.holds = holds

    def give(self, name: str, argument: Argument) -> None:
        if name in self.deduced:
            self.specificity += 1
            self.require(same(self.result.bound[name], argument))
        if name not in self.deduced or self.result.bound[name] in (None, UNKNOWN_TYPE):
            self.result.bind(name, argument)
        self.deduced.add(name)

    def is_open(self, text: str) -> bool:
        """Whether the text names a parameter that is still to be deduced."""
        return not self.deduced.issuperset(words_of(text) & self.result.bound.keys())

    def pattern(self, text: str) -> Type:
        return self._patterns.type(text)

    def match_all(
        self, patterns: Sequence[str], arguments: Sequence[Argument], kinds: Sequence[Parameter]
    ) -> None:
        """Patterns that deduce nothing, such as `enable_if_t<…>`, are checked last."""
        computed = []
        for index, (text, argument) in enumerate(zip(patterns, arguments, strict=False)):
            is_type = kinds[index].is_type if index < len(kinds) else isinstance(argument, Type)
            if "..." in text:
                self.require(None)
            elif text.strip() in self.result.bound or (is_type and deduces(text)):
                self.match(self._patterns.argument(text, is_type), argument)
            else:
                computed.append((text, is_type, argument))
        for text, is_type, argument in computed:
            self.specificity += 1
            self.require(same(self.result.argument(text, is_type), argument))

    def match(self, pattern: Argument, actual: Argument) -> None:
        if isinstance(pattern, _Free):
            self.give(pattern.name, actual)
            return
        if not isinstance(pattern, Type) or not isinstance(actual, Type):
            self.specificity += 1
            self.require(same(pattern, actual))
            return
        self.specificity += pattern.pointers + pattern.is_const + (pattern.name[:1] != "$")
        if pattern.name[:1] == "$":
            self._match_parameter(pattern, actual)
        elif pattern.arguments and pattern.name == actual.name:
            self.require(pattern.pointers == actual.pointers)
            for inner, argument in zip(pattern.arguments, actual.arguments, strict=False):
                self.match(inner, argument)
        else:
            self.require(pattern is not ILL_FORMED and same(pattern, actual))

    def _match_parameter(self, pattern: Type, actual: Type) -> None:
        lacks = actual.pointers < pattern.pointers or (pattern.is_const and not actual.is_const)
        if lacks:
            self.require(False if actual.is_settled else None)
            self.give(pattern.name[1:], UNKNOWN_TYPE)
            return
        pointers = actual.pointers - pattern.pointers
        is_const = actual.is_const and not pattern.is_const
        self.give(pattern.name[1:], replace(actual, pointers=pointers, is_const=is_const))


def deduces(text: str) -> bool:
    """False for `typename A<T>::type` and `…_t<T>`, from which C++ deduces nothing."""
    spelled = parse_type(text)
    return spelled is not None and not any(
        any(part.arguments is not None for part in name[:-1])
        or (name[-1].arguments is not None and name[-1].name.endswith("_t"))
        or (len(name) > 1 and "typename" in text)
        for name in spelled.names
    )


def most_specialised(matches: Sequence[tuple[int, T]]) -> list[T]:
    most = max(specificity for specificity, _ in matches)
    return [match for specificity, match in matches if specificity == most]


def weight(arguments: Sequence[Argument], limit: int) -> int:
    """How many arguments there are, nested ones too. It stops counting past `limit`."""
    pending = list(arguments)
    for count, argument in enumerate(pending):
        if count > limit:
            break
        pending += argument.arguments if isinstance(argument, Type) else ()
    return len(pending)
