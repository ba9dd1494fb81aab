"""Binds a template's parameters: as given, or by matching a pattern such as `Vec<T, N>*`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from waveport.cpp.declarations import Declaration, Parameter
from waveport.cpp.spelling import parse_type
from waveport.cpp.text import Span, words_of
from waveport.cpp.types import ILL_FORMED, UNKNOWN_TYPE, Argument, Type, same
from waveport.lazy import lazy

if TYPE_CHECKING:
    from waveport.cpp.scopes import Scope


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


def arguments_of(
    caller: "Scope", texts: Sequence[str], parameters: Sequence[Parameter], home: "Scope", at: Span
) -> tuple[Argument, ...]:
    """`texts` as the caller means them, and then the defaults, as they are meant at `home`."""
    if not parameters:
        return ()
    inside = home.unbound(parameters, at)
    found: list[Argument] = []
    for index, parameter in enumerate(parameters):
        if parameter.is_pack:
            return (*found, *(caller.argument(t, parameter.is_type) for t in texts[index:]))
        if index < len(texts):
            inside.bind(parameter.name, caller.argument(texts[index], parameter.is_type))
        elif parameter.default:
            inside.bind(parameter.name, inside.argument(parameter.default.code, parameter.is_type))
        found.append(inside.bound[parameter.name])
    return tuple(found)


def with_arguments(home: "Scope", template: Declaration, arguments: Sequence[Argument]) -> "Scope":
    scope = home.unbound(template.template_parameters, template.name_span)
    for parameter, argument in zip(template.template_parameters, arguments, strict=False):
        if not parameter.is_pack:
            scope.bind(parameter.name, argument)
    return scope


def specialisation(
    home: "Scope", primary: Declaration, forms: list[Declaration], arguments: Sequence[Argument]
) -> "tuple[Declaration, Scope] | None":
    """The form of a template that these arguments select, unless more than one may be meant."""
    matches = []
    for form in forms:
        deduction = Deduction(home, form.template_parameters, form.name_span)
        deduction.match_all(form.specialised_for or (), arguments, primary.template_parameters)
        if deduction.holds is None:
            return None
        if deduction.holds:
            matches.append((deduction.specificity, (form, deduction.result)))
    if not matches:
        return primary, with_arguments(home, primary, arguments)
    most = max(specificity for specificity, _ in matches)
    best = [match for specificity, match in matches if specificity == most]
    return best[0] if len(best) == 1 else None


def weight(arguments: Sequence[Argument], limit: int) -> int:
    """How many arguments there are, nested ones too. It stops counting past `limit`."""
    pending = list(arguments)
    for count, argument in enumerate(pending):
        if count > limit:
            break
        pending += argument.arguments if isinstance(argument, Type) else ()
    return len(pending)
