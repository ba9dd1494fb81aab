"""Reads whole functions, and the helpers that they call, into traces."""

from collections import Counter
from dataclasses import replace

from tree_sitter import Node

from waveport.analysis.constants import Constants
from waveport.analysis.facts import ConstantUse, Launch, Trace
from waveport.analysis.scope import Frame, Variable
from waveport.analysis.statements import StatementReader
from waveport.analysis.values import (
    BLOCK_SIZE,
    LOGICAL_WARP,
    UNKNOWN,
    Role,
    RunTimeWidth,
    SharedArray,
    Split,
    Taint,
    Value,
    derived_from,
    unread_result,
)
from waveport.cpp import integers, typesizes
from waveport.cpp.classes import Class, initialisers
from waveport.cpp.nodes import last_name, root_name
from waveport.cpp.outline import Function, Parameter
from waveport.cpp.syntax import Site
from waveport.cpp.text import Range, Span, words_of
from waveport.lazy import lazy
from waveport.vendors.vocabulary import Topic, names_block_size

_MOST_HELPERS_ENTERED = 200  # per function; beyond it a call's result is unknown
_ENTRIES_OF_ONE_HELPER = 8
_LONG_HELPER = 50


class Tracer(StatementReader):
    @lazy
    def _entries(self) -> Counter[Function]:
        return Counter()

    def _is_worth_entering(self, function: Function, arguments: list[Value]) -> bool:
        """A long helper is read on its own. Here it matters only for what the caller hands it."""
        self._entries[function] += 1
        if self._entries.total() > _MOST_HELPERS_ENTERED:
            return False
        if function.size < _LONG_HELPER:
            return self._entries[function] <= _ENTRIES_OF_ONE_HELPER
        told_of_lanes = any(value.role not in (None, Role.THREAD) for value in arguments)
        waits = (
            "while" in function.words and self.constants.symbols.topics(function.words) & Topic.WAIT
        )
        return self._entries[function] == 1 and bool(told_of_lanes or waits)

    def enter(
        self, function: Function, templates: list[Value], arguments: list[Node], node: Node
    ) -> Value:
        values = [self.value(argument) for argument in arguments]
        if not self._is_worth_entering(function, values):
            return unread_result(values)
        caller = self.frame
        self.frame = callee = _frame_of(self.constants, function)
        callee.calls, callee.guards = (caller.site(node).span, *caller.calls), caller.guards
        listed = function.parameters
        self.bind_templates(function, templates)
        self.bind(function, listed, values, [caller.site(argument) for argument in arguments])
        result = self.finish(function)
        self.frame = caller
        for parameter, argument in zip(listed, arguments, strict=False):
            local = caller.variable(root_name(caller.text(argument)))
            shares = ("&" in parameter.type or "*" in parameter.type) and parameter.name
            if shares and local and not local.points and "const" not in parameter.type:
                changed = callee.blocks[0][parameter.name].value
                local.value = local.value.or_else(changed)
        if result.number is None:
            return derived_from(values) if result is UNKNOWN and not callee.returns else result
        if arguments:
            return result
        result = self.constants.named(function.name, result, function.name_span)
        return self.constants.compared_with_device(
            function.name, result, lambda device: _result_on(device, function.name)
        )

    def bind_templates(self, function: Function, values: list[Value]) -> None:
        if around := self.constants.symbols.class_of(function):
            self.bind(function, around.template_parameters, [] if function.template else values)
        self.bind(function, function.template_parameters, values)

    def bind(
        self,
        function: Function,
        listed: list[Parameter],
        values: list[Value],
        sites: list[Site] | None = None,
    ) -> None:
        frame = self.frame
        for index, (name, type_text, default) in enumerate(listed):
            if type_text.strip() in ("typename", "class"):
                frame.aliases[name] = "<any type>"
                continue
            if index < len(values):
                value = values[index]
            elif default and (frame.calls or sites is None):
                value = self.constants.evaluate(function.view.code, default, function.scope)
                if sites is None and not frame.calls:
                    use = ConstantUse("a template argument", Site(default), value)
                    self.trace.constant_uses.append(use)
            else:
                value = UNKNOWN
            points = "*" in type_text
            if value is UNKNOWN and sites is None and names_block_size(name):
                value = BLOCK_SIZE
            elif points and not frame.calls and self.constants.symbols.kind(function) == "device":
                # A helper's scratch space is usually its caller's shared array.
                value = Value(array=SharedArray(name, Site(function.name_span), None, (), None))
            bits = None if points else typesizes.integer_bits(type_text, self.alias)
            if bits and (value.role is not Role.MASK or function.uses(name)):
                site = sites[index] if sites and index < len(sites) else Site(function.name_span)
                value = self.narrow(value, bits, name, site, None)
            # A pointer to the caller's own variables is no memory that other threads see.
            points &= not (frame.calls and sites and self._is_private(value, sites, index))
            frame.blocks[0][name] = Variable(value, type_text, 0, bits, points)

    @staticmethod
    def _is_private(value: Value, sites: list[Site], index: int) -> bool:
        return index < len(sites) and sites[index].span.code.startswith("&") and not value.taint

    def finish(self, function: Function) -> Value:
        """Runs the body and gives what it returns."""
        frame = self.frame
        self.trace.expanded_macros |= frame.fragment.expanded
        if around := self.constants.symbols.class_of(function):
            self.bind_members(around, function.words)
            self._initialise_members(around, function)
        self.run(frame.fragment.root)
        bits = typesizes.integer_bits(function.specifiers.code, self.alias)
        result = self.returned(bits, function.name)
        self.trace.masks_escape |= result.role is Role.MASK and not frame.calls
        if "warpSize" in function.words and "constexpr" not in function.specifier_words:
            queried = RunTimeWidth(f"{function.name}()", function.name_span)
            if self.constants.symbols.kind(function) == "host":
                width = self.constants.hardware_width(function.name_span)
                if result.follows_hardware:
                    return width._replace(taint=width.taint | {queried})
        return result

    def member(self, owner: str, name: str) -> Value:
        symbols, variable = self.constants.symbols, self.frame.variable(owner)
        of_type = symbols.functions(last_name(variable.type)) if variable else []
        function = self.frame.function if owner == "this" else next(iter(of_type), None)
        around = symbols.class_of(function) if function else None
        return self._member(around, name) if around and name in around.members else UNKNOWN

    def _member(self, around: Class, name: str) -> Value:
        """Only a member that is always set the same way, to a lane, a mask or the like."""
        known = self.constants.members
        if (around, name) not in known:
            known[around, name] = UNKNOWN  # ends recursion
            settings = list(around.settings(name))
            meanings = {value.code if value else None for value, _ in settings}
            if len(meanings) == 1 and (setting := settings[0].value):
                value = _setting(self.constants, around, setting, settings[0].by)
                known[around, name] = value if value.role or value.is_hardware_width else UNKNOWN
        return known[around, name]

    def bind_members(self, around: Class, words: frozenset[str]) -> None:
        variables = self.frame.blocks[0]
        for name in sorted(w for w in words if w in around.members and w not in variables):
            type_text = around.members[name].type
            if bits := typesizes.integer_bits(type_text, self.alias):
                value = self._member(around, name)._replace(bits=bits)
                variables[name] = Variable(value, type_text, 0, bits)
                if value.split and value.role is not Role.COUNT:
                    self.trace.splits[value.split] = None
                    self.remember_name(name, value)

    def _initialise_members(self, around: Class, function: Function) -> None:
        frame = self.frame
        for name, span in initialisers(function) if function.name == around.name else ():
            fragment = self.constants.fragment(function.view.code, span, expression=True)
            self.frame = replace(frame, fragment=fragment)
            value = self.value(fragment.root)
            self.frame = frame
            if member := around.members.get(name):
                bits = typesizes.integer_bits(member.type, self.alias)
                self.narrow(value, bits, name, Site(span, None, frame.calls), None)

    def assume_block_shape(self, launches: tuple[Launch, ...]) -> None:
        """Where every launch makes rows of one warp, `threadIdx.x` is the lane and `y` the warp."""
        rows = [launch.block_shape[0] for launch in launches]
        widths = {row.number for row in rows}
        if len(widths) != 1 or not (rows[0].is_hardware_width or widths == {LOGICAL_WARP}):
            return
        assert rows[0].number
        shape = rows[0].number, rows[0].follows_hardware, launches[0].block.site, rows[0].origin
        lane, warp = Split(Role.LANE, *shape), Split(Role.WARP, *shape)
        self.thread_x = Value(None, 32, Role.LANE, frozenset({lane, Taint.PER_THREAD}), lane, 0)
        if any(part.number != 1 for launch in launches for part in launch.block_shape[1:]):
            self.thread_y = Value(None, 32, Role.WARP, frozenset({warp}), warp)


def _frame_of(constants: Constants, function: Function) -> Frame:
    fragment = constants.fragment(function.view.code, function.body)
    return Frame(fragment, function, function.span, function.scope)


def _setting(constants: Constants, around: Class, value: Span, by: Function | None) -> Value:
    fragment = constants.fragment(around.view.code, value, expression=True)
    tracer = Tracer(constants, Trace(by), Frame(fragment, by, value, around.head))
    if by:
        tracer.bind_templates(by, [])
        tracer.bind(by, by.parameters, [], [])
    tracer.bind_members(around, words_of(value.code))
    return UNKNOWN if fragment.root.has_error else tracer.value(fragment.root)


def _result_on(device: Constants, name: str) -> Value:
    for function in device.symbols.functions(name):
        if not function.parameters:
            tracer = Tracer(device, Trace(function), _frame_of(device, function))
            result = tracer.finish(function)
            if "__device__" in device.symbols.places(function) or "constexpr" in function.words:
                return result._replace(origin=function.name_span)
    return UNKNOWN


def trace_function(
    constants: Constants, function: Function, launches: tuple[Launch, ...] = ()
) -> Trace:
    tracer = Tracer(constants, Trace(function, launches), _frame_of(constants, function))
    tracer.assume_block_shape(launches)
    tracer.bind_templates(function, [])
    tracer.bind(function, function.parameters, [], [])
    tracer.finish(function)
    return tracer.trace


def trace_statement(
    constants: Constants, code: str, span: Span, scope: Range | None, unknown: tuple[str, ...] = ()
) -> Trace:
    """For a file-level declaration, or a macro's body with its `unknown` parameters."""
    frame = Frame(constants.fragment(code, span), None, span, scope)
    frame.blocks[0].update({name: Variable(UNKNOWN, "", 0) for name in unknown})
    tracer = Tracer(constants, Trace(None), frame)
    tracer.run(frame.fragment.root)
    return tracer.trace


def evaluate(constants: Constants, code: str, span: Span, scope: Range | None) -> Value:
    if number := integers.literal(code[span.start : span.end].strip()):
        return Value(*number)  # most constants, and no reason for a parse
    frame = Frame(constants.fragment(code, span, expression=True), None, span, scope)
    if frame.fragment.root.has_error:
        return UNKNOWN
    return Tracer(constants, Trace(None), frame).value(frame.fragment.root)
