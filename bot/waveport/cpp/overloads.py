"""Which function a call means. Where the types do not settle it, every one that it may mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Literal, NamedTuple

from waveport.cpp import standard
from waveport.cpp.declarations import Declares, Parameter, Statement
from waveport.cpp.functions import Function
from waveport.cpp.scopes import Class, Meaning, Namespace, Overloads, Scope
from waveport.cpp.spelling import Name, Part, parse_name
from waveport.cpp.templates import Deduction, deduces
from waveport.cpp.types import ILL_FORMED, UNKNOWN_TYPE, Type, common_type, same
from waveport.vendors.vocabulary import COLLECTIVES

_MOST_OVERLOADS = 200
# An object of unknown type that has one of these is more likely a library's than the project's.
_LIBRARY_METHODS = {name[2:] for name in COLLECTIVES} | {"sync", "size", "thread_rank", "data"}


class Callee(NamedTuple):
    function: Function  # a prototype, where this translation unit has no definition
    scope: Scope  # with the arguments of its template and its class
    parameters: list[Parameter]  # with the defaults that a prototype gives

    @property
    def returns(self) -> Type:
        return self.scope.type(self.function.return_type)


class _Rank(IntEnum):
    EXACT = 0
    PROMOTION = 1
    CONVERSION = 2
    USER_DEFINED = 3


class _Candidate(NamedTuple):
    callee: Callee
    ranks: tuple[_Rank | None, ...]  # None: not known
    types: tuple[Type, ...]
    is_sure: bool  # that its template's arguments fit
    specificity: int

    def beats(self, other: "_Candidate") -> bool:
        if not self.is_sure:
            return False
        better = False
        for index, (own, theirs) in enumerate(zip(self.ranks, other.ranks, strict=True)):
            if own is not None and theirs is not None:
                if own > theirs:
                    return False
                better |= own < theirs
            elif own is not _Rank.EXACT and not same(self.types[index], other.types[index]):
                return False
        return better or self.specificity > other.specificity


def resolve(
    scope: Scope,
    callee: str,
    arguments: Sequence[Type],
    on: Type | None = None,
    device: bool | None = None,
) -> list[Callee]:
    """One if the call is known, several if it is ambiguous, none if it is not the project's.

    `on` is the type of the object whose method is called. `device` says where the caller runs.
    """
    name = parse_name(callee)
    if name is None:
        return []
    found = _overloads(scope, name, arguments, on)[:_MOST_OVERLOADS]
    is_constructor = bool(found) and found[0][0].name != name[-1].name
    part = Part(name[-1].name) if is_constructor or _constructs(found) else name[-1]
    candidates = [
        candidate
        for function, home, parameters in _merged(found)
        if (candidate := _candidate(scope, function, home, parameters, part, arguments))
    ]
    if device is not None:
        side = "__device__" if device else "__host__"
        here = [c for c in candidates if _runs_on(scope, c.callee.function, side)]
        candidates = here or candidates
    best = [c for c in candidates if not any(o.beats(c) for o in candidates if o is not c)]
    return [candidate.callee for candidate in best]


def instantiations(root: Scope, function: Function) -> list[Callee]:
    """Each `template void f<32>(…);` that names this template."""
    found = []
    for view in root.symbols.views_instantiating(function.name):
        for each in view.index.get(function.name, ()):
            if isinstance(each, Statement) and each.is_instantiation and (head := each.prototype):
                scope = root.of(each)
                owner = "".join(f"{part.name}::" for part in head.owner)
                named = owner + view.code[head.name_span.start : head.parameter_list.start - 1]
                callees = resolve(scope, named, [scope.type(p.type) for p in head.parameters])
                found += callees if [c.function for c in callees] == [function] else []
    return found


def _constructs(found: list[tuple[Function, Scope]]) -> bool:
    return any(isinstance(home, Class) and home.definition.name == f.name for f, home in found)


def _runs_on(scope: Scope, function: Function, side: str) -> bool:
    places = scope.symbols.places(function) or {"__host__"}
    return (
        side in places
        or "__global__" in places
        or ("constexpr" in function.specifier_words and not scope.symbols.places(function))
    )


def _overloads(
    scope: Scope, name: Name, arguments: Sequence[Type], on: Type | None
) -> list[tuple[Function, Scope]]:
    last = name[-1].name
    if on is not None and not on.is_known:
        return _only_method(scope, last)
    meaning: Meaning = scope.meaning(name) if on is None else scope.member(on, last)
    if isinstance(meaning, Type):
        inside = scope.class_of(meaning)
        return list(inside.constructors.found) if isinstance(inside, Class) else []
    found = list(meaning.found) if isinstance(meaning, Overloads) else []
    is_free = meaning is None or (found and not isinstance(found[0][1], Class))
    if on is None and len(name) == 1 and is_free:
        found += [each for each in _beside_arguments(last, arguments) if each not in found]
    return found


def _only_method(scope: Scope, name: str) -> list[tuple[Function, Scope]]:
    methods = scope.symbols.functions(name)
    if len(methods) != 1 or name in _LIBRARY_METHODS or name.startswith("operator"):
        return []
    inside = scope.of(methods[0]).enclosing_class
    return [(methods[0], inside)] if inside else []


def _beside_arguments(name: str, arguments: Sequence[Type]) -> Iterator[tuple[Function, Scope]]:
    """Argument-dependent lookup."""
    for home in dict.fromkeys(argument.home for argument in arguments):
        while home and not isinstance(home, Namespace):
            home = home.parent
        if home and isinstance(meaning := home.lookup(name), Overloads):
            yield from meaning.found


def _merged(
    found: list[tuple[Function, Scope]],
) -> Iterator[tuple[Function, Scope, list[Parameter]]]:
    """Each definition once, with the defaults of its prototypes, and the other prototypes."""
    definitions = [(function, home) for function, home in found if function.has_body]
    prototypes = {(f.signature, home): f for f, home in found if not f.has_body}
    for function, home in dict.fromkeys(definitions):
        parameters = function.parameters
        if prototypes and (declared := prototypes.pop((function.signature, home), None)):
            pairs = zip(parameters, declared.parameters, strict=False)
            parameters = [
                own._replace(default=own.default or other.default) for own, other in pairs
            ]
        yield function, home, parameters
    for (_, home), function in prototypes.items():
        yield function, home, function.parameters


def _candidate(
    caller: Scope,
    function: Function,
    home: Scope,
    parameters: list[Parameter],
    name: Part,
    arguments: Sequence[Type],
) -> _Candidate | None:
    fixed = [each for each in parameters if not each.is_pack]
    required = sum(each.default is None for each in fixed)
    if len(arguments) < required or (len(arguments) > len(fixed) == len(parameters)):
        return None
    of_class = _for_class(function, home)
    deduction = Deduction(of_class.result, function.template_parameters, function.name_span)
    deduction.require(of_class.holds)
    _give_explicit(deduction, caller, function, name)
    open_types = [deduction.is_open(each.type) and deduces(each.type) for each in fixed]
    for parameter, argument, is_open in zip(fixed, arguments, open_types, strict=False):
        if is_open and deduction.holds is not False:
            _deduce(deduction, deduction.pattern(parameter.type), argument)
    _complete(deduction, function)
    if deduction.holds is False:
        return None
    scope = deduction.result
    types = [scope.type(each.type).plain for each in fixed[: len(arguments)]]
    types += [UNKNOWN_TYPE] * (len(arguments) - len(types))
    ranks: list[_Rank | None] = []
    for index, (argument, wanted) in enumerate(zip(arguments, types, strict=True)):
        takes_any = index >= len(fixed) or (
            open_types[index] and not wanted.is_known and not wanted.pointers
        )
        rank = _Rank.EXACT if takes_any else _conversion(scope, argument.plain, wanted)
        if rank is False:
            return None
        ranks.append(rank)
    specificity = deduction.specificity + of_class.specificity
    if not function.template_parameters:  # a plain function wins a tie, then a specialisation
        specificity += 200 if function.specialised_for is None else 100
    callee = Callee(function, scope, parameters)
    return _Candidate(callee, tuple(ranks), tuple(types), bool(deduction.holds), specificity)


def _for_class(function: Function, home: Scope) -> Deduction:
    """Binds the `T` of a method that is defined outside its class, as `A<T>::f`."""
    deduction = Deduction(home, function.class_parameters, function.name_span)
    patterns = function.owner[-1].arguments if function.owner else None
    if patterns and isinstance(home, Class) and home.template_arguments is not None:
        deduction.match_all(patterns, home.template_arguments, ())
    return deduction


def _give_explicit(deduction: Deduction, caller: Scope, function: Function, name: Part) -> None:
    given, listed = name.arguments or (), function.template_parameters
    if function.specialised_for is not None:
        arguments = [caller.argument(text) for text in given]
        deduction.match_all(function.specialised_for, arguments, ())
        return
    has_pack = any(each.is_pack for each in listed)
    deduction.require(name.arguments is None or bool(listed))
    deduction.require(has_pack or len(given) <= len(listed))
    for parameter, text in zip(listed, given, strict=False):
        if parameter.is_pack or deduction.holds is False:
            break
        argument = caller.argument(text, parameter.is_type)
        if parameter.is_type:
            deduction.require(not text.strip()[:1].isdigit())
        elif text.strip().isidentifier() and getattr(argument, "number", None) is None:
            deduction.require(not caller.type(text).is_builtin)
        deduction.give(parameter.name, argument)


def _deduce(deduction: Deduction, pattern: Type, argument: Type) -> None:
    """A call may add `const`, and passes an array as a pointer."""
    actual = replace(argument, is_reference=False) if pattern.is_reference else argument.plain
    actual = replace(actual, is_const=actual.is_const or pattern.is_const, is_volatile=False)
    holds = deduction.holds
    deduction.match(replace(pattern, is_reference=False, is_volatile=False), actual)
    is_bare = pattern.name[:1] == "$" and not pattern.pointers
    if holds and deduction.holds is None and is_bare:
        deduction.holds = True  # a plain `T` takes whatever the argument is
    elif (
        holds is not False and deduction.holds is False and pattern.arguments and actual.definition
    ):
        deduction.holds = None if actual.definition.bases else False


def _complete(deduction: Deduction, function: Function) -> None:
    """Fills in the defaults, and drops a template that `enable_if` rules out."""
    scope = deduction.result
    conditions = [function.return_type, *(each.type for each in function.parameters)]
    for each in function.template_parameters if deduction.holds is not False else ():
        if each.default and each.name not in deduction.deduced:
            conditions.append(each.default.code)
            scope.bind(each.name, scope.argument(each.default.code, each.is_type))
        conditions.append(each.type)
    for text in conditions:
        if "enable_if" in text and function.template and deduction.holds is not False:
            found = scope.type(text)
            deduction.require(False if found is ILL_FORMED else True if found.is_known else None)


def _conversion(scope: Scope, given: Type, wanted: Type) -> _Rank | Literal[False] | None:
    """False where there is none, and None where that is not known."""
    if not given.is_known and not given.pointers:
        return None
    if given.name == wanted.name and same(given.qualified_as(wanted), wanted):
        if given.is_const and not wanted.is_const:
            return False
        return _Rank.EXACT if given.is_const == wanted.is_const else _Rank.PROMOTION
    if (own := standard.value_of(given)) and (other := standard.value_of(wanted)):  # two tags
        return _Rank.EXACT if own == other else False
    if wanted.definition and not wanted.pointers and given.is_settled:
        return _to_class(scope, given, wanted)
    if not (given.is_settled and wanted.is_settled):
        return False if given.pointers and wanted.is_arithmetic and wanted.name != "bool" else None
    if given.pointers or wanted.pointers:
        if given.definition and given.definition.bases:
            return None
        is_null = bool(given.integer_bits) and not given.pointers  # it may be the literal 0
        converts = given.pointers and wanted.name in ("void", "bool")
        return _Rank.USER_DEFINED if is_null else _Rank.CONVERSION if converts else False
    if given.definition:
        is_enumeration = given.definition.kind is Declares.ENUMERATION
        return _Rank.CONVERSION if is_enumeration else None
    if not (given.is_arithmetic and wanted.is_arithmetic):
        return _Rank.USER_DEFINED if wanted.name == "dim3" else False
    if any(each.is_float and each.bytes == 2 for each in (given, wanted)):
        return _Rank.USER_DEFINED
    promoted = Type("double") if given.is_float else common_type(given, Type("int"))
    return _Rank.PROMOTION if promoted == wanted else _Rank.CONVERSION


def _to_class(scope: Scope, given: Type, wanted: Type) -> _Rank | Literal[False] | None:
    source, target = scope.class_of(given), scope.class_of(wanted)
    if given.definition and (not isinstance(source, Class) or source.definition.bases):
        return None
    if isinstance(source, Class) and any(
        m.name.startswith("operator") and m.name[8:9].isalpha() for m in source.definition.methods
    ):
        return None
    if not isinstance(target, Class):
        return None
    converts = any(
        f.takes(1) and "explicit" not in f.specifier_words for f in target.constructors.functions
    )
    return _Rank.USER_DEFINED if converts else False
