"""One pass over a translation unit: the IR of its functions and the values of its names."""

import re
from collections.abc import Iterable
from functools import cache, reduce

from waveport.analysis import calls, ir
from waveport.analysis.events import Frame
from waveport.analysis.interpreter import Interpreter
from waveport.analysis.lanes import wrapped
from waveport.analysis.lowering import lower
from waveport.analysis.omissions import Omissions
from waveport.analysis.values import (
    LOGICAL_WARP,
    UNKNOWN,
    UNSET,
    WIDE_WAVE,
    HardwareWidth,
    HostWidth,
    RunTimeWidth,
    Value,
    VendorWidth,
    constant,
    join,
    literal,
)
from waveport.cpp.functions import Function
from waveport.cpp.limits import Deadline
from waveport.cpp.macros import Macro
from waveport.cpp.overloads import Callee
from waveport.cpp.scopes import Class, Meaning, Scope, Variable
from waveport.cpp.symbols import Symbols
from waveport.cpp.syntax import Fragment
from waveport.cpp.text import Span, occurrences, words_of
from waveport.cpp.types import UNKNOWN_TYPE, Type
from waveport.cpp.variables import assignments
from waveport.lazy import lazy
from waveport.vendors.naming import name_parts
from waveport.vendors.targets import Target
from waveport.vendors.vocabulary import Topic, names_wave_width

_MATTERS_ON_HOST = re.compile(
    r"[^=!<>]=[^=]|[<>]{2}|\+\+|--|[(,\s]&\w|\{|Malloc|major|m(in|ax)\s*\(|\b32\b|\w<[^;()]{1,200}>\s*\("
)
_SETS = re.compile(r"\s*(?:[-+*/%&|^<>]*=(?!=)|\+\+|--|[({])")
_MOST_SETTERS = 4
_MOST_OVERLOADS = 4
# How constants say 32 and 64 lanes: as the width, its logarithm, or its mask.
_FORMS_OF_WIDTHS = ({LOGICAL_WARP, WIDE_WAVE}, {5, 6}, {31, 63})

Lowered = tuple[Fragment, ir.Body]


class Program:
    interpreter_type = Interpreter

    def __init__(
        self, symbols: Symbols, target: Target, deadline: Deadline, device: "Program | None" = None
    ) -> None:
        """`device` is given for a host pass that sees other definitions than the device pass."""
        self.symbols = symbols
        self.target = target
        self.deadline = deadline
        self.device = device
        self.root = Scope.root(symbols, self.of_text)
        self.bearings: dict[tuple[str, bool], bool] = {}
        self._lowered: dict[object, Lowered] = {}
        self._values: dict[object, Value] = {}
        self._launchers: dict[str, list[Function]] = {}
        self._members: dict[tuple[Type, str], tuple[Meaning, Type]] = {}
        self._references: dict[str, frozenset[int]] = {}
        self._results: dict[str, Type] = {}

    @lazy
    def omissions(self) -> Omissions:
        return Omissions(self.symbols)

    def topics(self, words: frozenset[str], text: str = "") -> int:
        """In either pass, as a width may be 64 in the device's alone."""
        return self.symbols.topics(words, text) | (self.device.topics(words) if self.device else 0)

    def launchers(self, words: frozenset[str]) -> list[Function]:
        """The host functions of these names that launch a kernel themselves."""
        symbols = self.symbols
        for name in (words & symbols.names).difference(self._launchers):
            self._launchers[name] = [
                each
                for each in symbols.functions(name)
                if symbols.kind(each) == "host"
                if symbols.topics(each.words, each.text(each.body)) & Topic.LAUNCH
            ]
        return [each for name in sorted(words & symbols.names) for each in self._launchers[name]]

    def result_type(self, name: str) -> Type:
        """The arithmetic type that all functions of this name return, if there is one."""
        if name not in self._results:
            named = [each for each in self.symbols.named(name) if isinstance(each, Function)]
            types = {
                self.root.of(each).type(each.return_type).plain for each in named[:_MOST_OVERLOADS]
            }
            is_one = len(types) == 1 and len(named) <= _MOST_OVERLOADS
            self._results[name] = next(
                (t for t in types if is_one and t.is_arithmetic), UNKNOWN_TYPE
            )
        return self._results[name]

    def member(self, scope: Scope, owner: Type, name: str) -> tuple[Meaning, Type]:
        """Its meaning in a class of the project, and its type."""
        if not owner.definition:
            return None, (owner.vector or (UNKNOWN_TYPE,))[0]
        if (owner, name) not in self._members:
            meaning = scope.member(owner, name)
            of_type = meaning.type if isinstance(meaning, Variable) else UNKNOWN_TYPE
            self._members[owner, name] = meaning, of_type
        return self._members[owner, name]

    def references_of(self, name: str) -> frozenset[int]:
        """The positions at which a function of this name may change its argument."""
        if name not in self._references:
            self._references[name] = frozenset(
                position
                for function in self.symbols.functions(name)
                if "&" in function.text(function.parameter_list)
                for position, each in enumerate(function.parameters)
                if "&" in each.type and "const" not in each.type
            )
        return self._references[name]

    # IR

    def body(self, function: Function, *, whole: bool = False) -> Lowered:
        """Unless it is wanted `whole`, a host function's has no statement that changes nothing."""
        skips = not whole and self.symbols.kind(function) == "host"
        if (function, skips) not in self._lowered:
            code, scope = function.view.code, self.root.of(function)
            fragment = Fragment(self.symbols, code, function.body, self.deadline, expression=False)

            def is_field(name: str) -> bool:
                meaning = scope.lookup(name) if name in self.symbols.names else None
                return isinstance(meaning, Variable) and not meaning.declaration.is_static

            self._lowered[function, skips] = (
                fragment,
                lower(
                    fragment,
                    [(each.name, each.type) for each in function.parameters],
                    cache(is_field) if scope.enclosing_class else None,
                    self._is_idle if skips else None,
                ),
            )
        return self._lowered[function, skips]

    def _is_idle(self, text: str) -> bool:
        if _MATTERS_ON_HOST.search(text) or self.topics(words := words_of(text)):
            return False
        return not self.launchers(words)

    def piece(
        self, code: str, span: Span, parameters: Iterable[str] = (), *, expression: bool = True
    ) -> Lowered:
        """An expression or a statement that stands outside any function's body."""
        if (span, expression) not in self._lowered:
            fragment = Fragment(self.symbols, code, span, self.deadline, expression=expression)
            listed = [(name, "auto") for name in parameters]
            self._lowered[span, expression] = fragment, lower(fragment, listed)
        return self._lowered[span, expression]

    # Values

    def scope_at(self, span: Span) -> Scope:
        view = next((each for each in self.symbols.views if each.file is span.file), None)
        if view is None:
            return self.root
        around = view.function_at(span.start) or next(
            (each for each in view.statements if each.span.holds(span)), None
        )
        return (self.root.of(around) if around else self.root).inner(at=span)

    def evaluate(self, code: str, span: Span, scope: Scope, on_device: bool | None = None) -> Value:
        literal = _literal(code[span.start : span.end])
        return literal or self._run(self.piece(code, span), scope, on_device)

    def _run(self, lowered: Lowered, scope: Scope, on_device: bool | None = None) -> Value:
        fragment, body = lowered
        if fragment.root.has_error or len(body.statements) != 1:
            return UNKNOWN
        return self.interpreter_type(self, Frame(fragment, scope, scope.at), on_device).value(
            body.statements[0]
        )

    def of_text(self, text: str, scope: Scope) -> Value:
        """Such as a template's argument or an array's extent, which the front end asks for."""
        if value := _literal(text):
            return value
        if (text, scope.at) not in self._lowered:
            fragment = Fragment.of_text(self.symbols, text, scope.at, self.deadline)
            self._lowered[text, scope.at] = fragment, lower(fragment)
        return self._run(self._lowered[text, scope.at], scope)._replace(if_true=(), if_false=())

    def of_macro(self, macro: Macro, scope: Scope, on_device: bool) -> Value:
        key = macro, on_device, scope if macro.words.difference(self.symbols.macros) else None
        if key not in self._values:
            self._values[key] = UNKNOWN  # ends recursion
            # A header that itself stands under an unknown condition still has only one meaning.
            if self.symbols.is_certain(macro.name_span) and macro.text.strip():
                value = self.evaluate(macro.body.file.masked, macro.body, scope, on_device)
                self._values[key] = self.named(macro.name, value, macro.name_span)
        return self._values[key]

    def of_variable(self, variable: Variable) -> Value:
        declaration, scope = variable
        key = declaration, scope.parent, *scope.bound.values()
        if key not in self._values:
            self._values[key] = UNKNOWN  # ends recursion
            self._values[key] = self._of_variable(variable)
        return self._values[key]

    def _of_variable(self, variable: Variable) -> Value:
        declaration, scope = variable
        if not declaration.is_constant:
            return Value(type=variable.type)
        if declaration.value:
            value = self.evaluate(declaration.view.code, declaration.value, scope)
        elif previous := declaration.previous:
            before = self.of_variable(Variable(previous, scope)).number
            value = UNKNOWN if before is None else constant(before + 1)
        else:
            value = constant(0)
        if not declaration.enumeration and "auto" not in declaration.specifier_words:
            of_type = variable.type
            value = value._replace(type=of_type, number=wrapped(value.number, of_type))
        # The declaration itself is where a run-time width is reported, not each use of it.
        return self.named(declaration.name, value.without(RunTimeWidth), declaration.name_span)

    def of_field(self, inside: Class, member: Variable) -> Value:
        """A data member that its class always sets the same way, to a lane, a mask or the like."""
        declaration = member.declaration
        if (inside, declaration) not in self._values:
            self._values[inside, declaration] = UNKNOWN  # ends recursion
            name, code = declaration.name, declaration.view.code
            methods = dict.fromkeys([*inside.definition.methods, *inside.constructors.functions])
            setters = [f for f in methods if name in f.words and _sets(f, name)]
            words = words_of(declaration.value.code if declaration.value else "")
            is_of_lanes = self.symbols.topics(words.union(*(each.words for each in setters)))
            if is_of_lanes and len(setters) <= _MOST_SETTERS:
                values = [self._set_by(setter, inside, name) for setter in setters]
                if declaration.value:
                    values.append(self.evaluate(code, declaration.value, inside))
                value = reduce(join, values) if values else UNKNOWN
                if value.role or value.is_hardware_width:
                    self._values[inside, declaration] = value
        return self._values[inside, declaration]

    def _set_by(self, method: Function, inside: Class, name: str) -> Value:
        scope = inside.unbound(method.template_parameters, method.name_span)
        this = Value(type=inside.own_type, fields=((name, Value(term=UNSET)),))
        run = self.interpreter(Callee(method, scope, method.parameters))
        return dict(calls.start(run, (), this).fields).get(name, UNKNOWN)

    def interpreter(self, callee: Callee, *, whole: bool = False) -> Interpreter:
        function = callee.function
        frame = calls.frame_of(self, callee, *self.body(function, whole=whole))
        return self.interpreter_type(self, frame, self.symbols.kind(function) != "host", whole)

    # Widths

    def hardware_width(self, span: Span) -> Value:
        return constant(self.target.wavefront).tainted(HardwareWidth(span))

    def named(self, name: str, value: Value, span: Span) -> Value:
        """A 64 that is called a warp's size is the hardware's width, or is taken for it."""
        if value.number is None:
            return value
        value = value._replace(origin=span)
        if value.number != WIDE_WAVE or value.marked(VendorWidth):
            return value
        if self.target.wavefront == WIDE_WAVE:
            return value.tainted(HardwareWidth(span)) if names_wave_width(name) else value
        is_width = names_wave_width(name) or self._is_32_for_nvidia(name, span)
        assumed = is_width and not value.follows_hardware
        return value.tainted(VendorWidth(name, span)) if assumed else value

    def _is_32_for_nvidia(self, name: str, span: Span) -> bool:
        if not self.symbols.chosen_per_vendor(span):
            return False
        choices = self.symbols.preprocessor.inclusions[span.file.path].choices_around(span.start)
        arms = [arm for choice in choices for arm in choice.conditional.branches]
        given = (
            each for arm in arms for each in assignments(span.file.masked, name, *arm.body[1:])
        )
        return any(each.number == LOGICAL_WARP for each in given)

    def beside_device(
        self, name: ir.Name, value: Value, at: Span, *, called: bool = False
    ) -> Value:
        """Marks a width that the two passes disagree on."""
        if not self.device or value.number is None:
            return value
        is_of_lanes = not {"WARP", "WAVE", "LANE"}.isdisjoint(name_parts(name.name))
        forms = _FORMS_OF_WIDTHS if is_of_lanes else _FORMS_OF_WIDTHS[:1]
        is_marked = value.marked(HostWidth)
        if not is_marked and not any(value.number in each for each in forms):
            return value
        there = self.device.of_text(name.spelling + "()" * called, self.device.scope_at(at))
        if there.number == value.number:  # as in `1024 / WIDTH * WIDTH`
            return value.without(HostWidth)
        if is_marked or there.number is None or {value.number, there.number} not in forms:
            return value
        return value.tainted(HostWidth(name.name, there.origin or at, value.number, there.number))


def _sets(method: Function, name: str) -> bool:
    code = method.view.code
    return any(
        _SETS.match(code, at + len(name)) or code.endswith(("++", "--"), 0, at)
        for at in occurrences(code, name, *method.span[1:])
    )


def _literal(text: str) -> Value | None:
    value = literal(text.strip())
    return None if value.number is None else value
