"""The template arguments with which a kernel or a launcher is used, and guesses for the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from waveport.analysis import calls
from waveport.analysis.program import Program
from waveport.analysis.terms import Formula, Symbol, Term
from waveport.analysis.values import Value, constant
from waveport.checks.infer.symbolic import (
    Stated,
    Symbolic,
    constant_behind,
    is_arithmetic,
    spelled,
)
from waveport.cpp.declarations import Parameter
from waveport.cpp.functions import Function
from waveport.cpp.overloads import Callee, instantiations
from waveport.cpp.scopes import Overloads, Scope
from waveport.cpp.spelling import parse_name
from waveport.cpp.templates import arguments_of
from waveport.cpp.types import Argument, Type, builtin
from waveport.vendors.vocabulary import names_block_size, names_wave_width

BLOCK = 256
_CALLERS_TRIED = 3
_SPELLINGS = {"half": "__half", "bfloat16": "__nv_bfloat16"}
_SPELLINGS |= {f"{name}2": f"{spelling}2" for name, spelling in _SPELLINGS.items()}
_OF_PYTORCH = ("Half", "BFloat16")


def traced(
    program: Program, callee: Callee, arguments: list[Value] | None = None, watched: str = ""
) -> Symbolic:
    run = program.interpreter(callee, whole=True)
    assert isinstance(run, Symbolic)
    run.watched = watched
    calls.start(run, arguments or ())
    return run


def uses_of(program: Program, function: Function, depth: int = 2) -> Iterator[Callee]:
    """As it is called or instantiated, and at last with no argument known."""
    if function.template_parameters:
        yield from instantiations(program.root, function)
        for user in program.symbols.users_of(function)[: _CALLERS_TRIED if depth else 0]:
            outer = completed(next(uses_of(program, user, depth - 1)))[0]
            found = traced(program, outer, watched=function.name).watched_calls
            yield from (callee for callee in found if callee.function is function)
    yield Callee(function, program.root.of(function), function.parameters)


def completed(callee: Callee) -> tuple[Callee, bool]:
    """With an argument for every parameter of its template, and whether one is a guess."""
    scope, guessed = callee.scope.inner(), False
    for parameter in callee.function.template_parameters:
        given = callee.scope.bound.get(parameter.name)
        if parameter.default and (given is None or given == Type("")):
            given = scope.argument(parameter.default.code, parameter.is_type)
        scope.bind(parameter.name, argument := _known(given, parameter, scope))
        guessed |= argument != given
    return callee._replace(scope=scope), guessed


def _known(argument: Argument, parameter: Parameter, scope: Scope) -> Argument:
    if not parameter.is_type:
        is_function = isinstance(argument, Value) and argument.closure
        is_known = (
            argument is not None and not isinstance(argument, Type) and argument.number is not None
        )
        return argument if is_known or is_function else _guessed_number(parameter)
    if not isinstance(argument, Type):
        return guessed_type(parameter.name)
    if argument.definition:
        pairs = zip(argument.arguments, argument.definition.template_parameters, strict=False)
        return replace(argument, arguments=tuple(_known(*pair, scope) for pair in pairs))
    if argument.is_builtin and argument.name not in _OF_PYTORCH:
        return argument
    return replace(
        argument, name=guessed_type(f"{argument.name} {parameter.name}").name, arguments=()
    )


def guessed_type(name: str) -> Type:
    return builtin("int" if re.search(r"(?i)idx|index|\bint|offset|\bids?_t", name) else "float")


def _guessed_number(parameter: Parameter) -> Value:
    name = parameter.name
    if not re.search(r"int|size_t|unsigned|long|short", parameter.type):
        return constant(0)
    if names_wave_width(name):
        return constant(32)
    if re.search(r"(?i)per|unroll|vec|items|warps|ilp|iter|width|top_?k", name):
        return constant(4)
    is_block = names_block_size(name) or re.search(r"(?i)thread", name)
    return constant(BLOCK if is_block else 16 if "tile" in name.lower() else 32)


def callee_text(callee: Callee) -> str:
    """Its name with its template's arguments, as the end of the file would spell it."""
    function, scope = callee.function, callee.scope
    listed = [each for each in function.template_parameters if not each.is_pack]
    texts = [_argument_text(scope.bound[each.name], each, scope) for each in listed]
    texts = list(function.specialised_for or texts)
    return function.qualified_name + (f"<{', '.join(texts)}>" if texts else "")


def type_text(of_type: Type, scope: Scope) -> str:
    name, definition = _SPELLINGS.get(of_type.name, of_type.name), of_type.definition
    if definition:
        name = "::".join([*scope.symbols.path_of(definition.region), name])
        pairs = zip(of_type.arguments, definition.template_parameters, strict=False)
        texts = [_argument_text(*pair, scope) for pair in pairs]
        name += f"<{', '.join(texts)}>" * bool(texts)
    return "const " * (of_type.is_const and bool(of_type.pointers)) + name + "*" * of_type.pointers


def _argument_text(argument: Argument, parameter: Parameter, scope: Scope) -> str:
    if isinstance(argument, Type):
        return type_text(argument, scope)
    if isinstance(argument, Value) and argument.closure:
        return _function_text(argument)
    number = argument.number if argument and argument.number else 0
    of_type = scope.type(parameter.type)
    if of_type.name == "bool":
        return "true" if number else "false"
    if of_type.definition:
        return f"({type_text(of_type, scope)}){number}"
    term = argument.term if isinstance(argument, Value) else None
    return spelled(term, 7) if term is not None and _is_constant_expression(term) else str(number)


def _is_constant_expression(term: Term) -> bool:
    if isinstance(term, Symbol):
        is_local = isinstance(term.identity, Stated)
        return constant_behind(term) is not None and "(" not in term.name and not is_local
    operands = term.operands if isinstance(term, Formula) else ()
    return isinstance(term, int) or (
        is_arithmetic(term) and all(map(_is_constant_expression, operands))
    )


def _function_text(value: Value) -> str:
    """A function that is a template's argument, as `silu<scalar_t>` is."""
    assert value.closure
    name, frame = value.closure
    written = getattr(name, "spelling", "")
    meaning, parsed = frame.scope.lookup(written), parse_name(written)
    if not isinstance(meaning, Overloads) or not parsed:
        return written
    function, home = meaning.found[0]
    listed, at = function.template_parameters, function.name_span
    scope = home.inner()
    arguments = arguments_of(frame.scope, parsed[-1].arguments or (), listed, home, at)
    scope.bound.update(zip((each.name for each in listed), arguments, strict=False))
    return callee_text(completed(Callee(function, scope, function.parameters))[0])
