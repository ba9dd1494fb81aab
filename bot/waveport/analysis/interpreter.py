"""Runs the IR on abstract values, and records what happens.

This file has the state and the expressions. `memory`, `control` and `calls` have the rest.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from waveport.analysis import calls, control, intrinsics, ir, lanes, memory
from waveport.analysis.events import (
    ConstantUse,
    Conversion,
    Event,
    Frame,
    Grouping,
    Guards,
    Instantiation,
    Moment,
    Operand,
    Operation,
    Purpose,
    Test,
)
from waveport.analysis.terms import Symbol, formula, fresh
from waveport.analysis.values import (
    BOOL,
    THREAD,
    UNKNOWN,
    ZERO,
    Memory,
    Role,
    Taint,
    Value,
    constant,
    derived_from,
    join,
    literal,
)
from waveport.cpp import integers, layout
from waveport.cpp.functions import Function
from waveport.cpp.scopes import Bound, Overloads, Variable
from waveport.cpp.text import Span
from waveport.cpp.types import Type, builtin
from waveport.vendors.vocabulary import names_block_size

if TYPE_CHECKING:
    from waveport.analysis.program import Program

AUTO = Type("")  # known by its identity
_MOST_TESTS = 64
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


class Interpreter:
    def __init__(
        self, program: "Program", frame: Frame, on_device: bool | None = None, whole: bool = False
    ) -> None:
        """With `whole`, it enters every helper, and not only those that bear on lanes."""
        self.program = program
        self.frame = frame
        self.on_device = program.device is None if on_device is None else on_device
        self.whole = whole
        self.environment: control.Environment = {}
        self.guards: Guards = ()
        self.exits: list[control.Exit] = []
        self.branches = 0  # how many it is inside
        self.calls = 0  # likewise
        self.entries: Counter[Function | ir.Lambda] = Counter()
        self.built_ins = {"threadIdx.x": THREAD}
        self.events: list[Event] = []
        self.dead: list[Span] = []
        self.expanded_macros = set(frame.fragment.expanded)

    def now(self, node: Node) -> Moment:
        return Moment(self.frame, node, self.guards, len(self.events))

    def value(self, expression: ir.Expression) -> Value:
        if type(expression) is ir.Read:  # a third of all
            return self.environment.get(expression.local, UNKNOWN)
        return _EXPRESSIONS[type(expression)](self, expression)

    def operand(self, expression: ir.Expression) -> Operand:
        return Operand(self.value(expression), self.frame, expression)

    def peek(self, expression: ir.Expression, *, as_condition: bool = False) -> Value:
        """Its value, without its effects."""
        environment, time = self.environment, len(self.events)
        self.environment = dict(environment)
        value = self.condition(expression) if as_condition else self.value(expression)
        self.environment = environment
        del self.events[time:]
        return value

    def type(self, spelling: str, frame: Frame | None = None) -> Type:
        frame = frame or self.frame
        if (known := frame.types.get(spelling)) is None:
            known = frame.scope.type(spelling)
            if not known.name and "auto" in spelling:
                known = AUTO
            elif known.is_arithmetic and not known.is_volatile:
                known = builtin(known.name)
            frame.types[spelling] = known
        return known

    def convert(
        self,
        value: Value,
        to: Type,
        purpose: Purpose,
        name: str,
        node: Node,
        local: ir.Local | None = None,
    ) -> Value:
        """`value` as it is once assigned, passed, returned or cast."""
        to = value.type if to is AUTO else to
        if value.role or (
            local and (to.integer_bits == 32 or to.is_reference or "&" in local.type)
        ):
            self.events.append(Conversion(self.now(node), purpose, name, value, to, local))
        if local and value.split and value.role is value.split.role:
            value.split.name = value.split.name or name
        if to.is_indirect:
            role = value.role if to is value.type else None
            value = value._replace(type=to, role=role, number=None)
            if value.memory is None and local and not value.fields:
                return value._replace(memory=Memory(name, "unknown", to), term=0)
            return value
        if to.name == "dim3" and value.type.name != "dim3":
            return memory.dim3(self, [value], node)
        if local and value.number is None:
            if to.is_volatile:
                return Value(None, to, value.taint | {Taint.VOLATILE_READ}, fresh(name))
            if not to.integer_bits and not value.role and (told := intrinsics.vendor_test(name)):
                value = told
            elif value.term is None:
                value = value._replace(term=fresh(name))
        if to is BOOL:
            number = None if value.number is None else int(bool(value.number))
            return value._replace(type=to, number=number, role=None, options=(), examples=())
        if to is value.type:
            return value
        number = lanes.wrapped(value.number, to)
        return value._replace(type=to, number=number, term=value.term if number is None else number)

    def needs_constant(self, context: str, value: Value, node: Node) -> None:
        if value.taint:
            self.events.append(ConstantUse(self.now(node), context, value))

    def used_here(self, value: Value, node: Node) -> Value:
        """A lane or warp that a macro or a constructor defines belongs to the code that uses it."""
        if value.split is None or value.role is Role.COUNT:
            return value
        site = self.frame.site(node)._replace(macro_body=value.split.site.spelled)
        split = replace(value.split, site=site)
        self.events.append(Grouping(self.now(node), split))
        return value._replace(split=split, taint=value.taint - {value.split} | {split})

    # Names

    def _name(self, name: ir.Name) -> Value:
        known = self.frame.values
        if (value := known.get(name.spelling)) is None:
            time, value = len(self.events), self._looked_up(name)
            if len(self.events) == time and not value.closure:
                known[name.spelling] = value
        return value

    def _looked_up(self, name: ir.Name) -> Value:
        program, frame = self.program, self.frame
        for instance in name.instances:
            self.instantiate(instance)
        if value := self.built_ins.get(intrinsics.ALIASES.get(name.name, name.name)):
            if value.split:
                self.events.append(Grouping(self.now(name.node), value.split))
            return value
        if value := intrinsics.VARIABLES.get(name.name):
            return value
        macro = program.symbols.macro(name.name, frame.place)
        if macro and macro.parameters is None and name.name not in macro.words:
            value = program.of_macro(macro, frame.scope, self.on_device)
        else:
            value = self._declared(name)
        return self.used_here(program.beside_device(name, value, frame.place), name.node)

    def _declared(self, name: ir.Name) -> Value:
        meaning = self.frame.scope.lookup(name.spelling)
        if isinstance(meaning, Variable):
            return self.program.of_variable(meaning)
        if isinstance(meaning, Bound):
            return _template_argument(name.name, meaning)
        if isinstance(meaning, Overloads):
            kinds = map(self.program.symbols.kind, meaning.functions)
            role = Role.KERNEL if "kernel" in kinds else None
            return Value(role=role, closure=(name, self.frame))
        if meaning is None:
            return intrinsics.undeclared(self, name)
        return UNKNOWN

    def instantiate(self, instance: ir.Instance) -> Value:
        values = tuple(map(self.value, instance.arguments))
        for value, argument in zip(values, instance.arguments, strict=True):
            self.needs_constant("a template argument", value, argument.node)
        self.events.append(Instantiation(self.now(instance.node), instance.name, values))
        return UNKNOWN

    # Operators

    def condition(self, expression: ir.Expression) -> Value:
        """A value, with the tests that hold when it is true and when it is false."""
        value = self.value(expression)
        if value.if_true or value.if_false or value is UNKNOWN:
            return value
        return self._compare("!=", value, ZERO, expression, expression.node)

    def _compare(
        self, symbol: str, left: Value, right: Value, subject: ir.Expression, node: Node
    ) -> Value:
        test = Test(self.now(node), symbol, left, right, subject)
        if left.role or right.role:
            self.events.append(test)
        number = integers.compute(symbol, left.number, right.number)
        term = formula(symbol, left.term, right.term) if number is None else number
        taint = left.taint | right.taint
        return Value(number, BOOL, taint, term, if_true=(test,), if_false=(test.negated(),))

    def _binary(self, node: ir.Binary) -> Value:
        symbol = node.symbol
        if symbol in ("&&", "||"):
            return self._logical(node)
        first, second = node.left, node.right
        left, right = self.value(first), self.value(second)
        if symbol in _MIRRORED:
            if left.number is not None and right.number is None:
                return self._compare(_MIRRORED[symbol], right, left, second, node.node)
            return self._compare(symbol, left, right, first, node.node)
        if symbol == ",":
            return right
        if symbol in "+-" and left.memory and not right.memory:
            return memory.moved(self, left, symbol, right)
        if right.role and lanes.should_swap(symbol, left, right):
            return self.combine(symbol, right, left, second, first, node.node)
        return self.combine(symbol, left, right, first, second, node.node)

    def combine(
        self,
        symbol: str,
        left: Value,
        right: Value,
        first: ir.Expression,
        second: ir.Expression,
        node: Node,
    ) -> Value:
        """`first` and `second` are what gave `left` and `right`."""
        frame = self.frame
        result = lanes.combine(symbol, left, right, lambda: frame.site(node))
        if left.role or right.role or result.role or (symbol == "<<" and right.is_hardware_width):
            operands = Operand(left, frame, first), Operand(right, frame, second)
            self.events.append(Operation(self.now(node), symbol, *operands, result))
            is_new = result.split is not left.split
            if is_new and result.split and result.role is not Role.COUNT:
                self.events.append(Grouping(self.now(node), result.split))
        return result

    def _logical(self, node: ir.Binary) -> Value:
        both, outer = node.symbol == "&&", self.guards
        left = self.condition(node.left)
        if left.number is not None and bool(left.number) != both:
            return left
        self.guards += left.if_true if both else left.if_false
        right = self.condition(node.right)
        self.guards = outer
        number = integers.compute(node.symbol, left.number, right.number)
        result = Value(number, BOOL, left.taint | right.taint, number)
        if both:
            if_true, if_false = left.if_true + right.if_true, _either(left.if_false, right.if_false)
        else:
            if_true, if_false = _either(left.if_true, right.if_true), left.if_false + right.if_false
        if len(if_true) + len(if_false) > _MOST_TESTS:  # `b = b && b` doubles them
            return result
        return result._replace(if_true=if_true, if_false=if_false)

    def _unary(self, node: ir.Unary) -> Value:
        if node.symbol == "!":
            truth = self.condition(node.operand)
            number = integers.compute_unary("!", truth.number)
            result = Value(number, BOOL, truth.taint, number)
            return result._replace(if_true=truth.if_false, if_false=truth.if_true)
        value, symbol = self.value(node.operand), "^" if node.symbol == "~" else "*"
        if node.symbol == "+":
            return value
        result = self.combine(symbol, value, literal("-1"), node.operand, node.operand, node.node)
        stays_a_mask = node.symbol == "~" and value.role is Role.MASK
        return result._replace(role=Role.MASK, taint=value.taint) if stays_a_mask else result

    def _choice(self, node: ir.Choice) -> Value:
        test = self.condition(node.condition)
        if test.number is not None:
            chosen = self.value(node.then if test.number else node.otherwise)
            return chosen._replace(taint=chosen.taint | test.taint)
        outer, arms = self.guards, []
        for arm, guards in ((node.then, test.if_true), (node.otherwise, test.if_false)):
            self.guards = outer + guards
            arms.append(self.value(arm))
        self.guards = outer
        result = join(*arms, uniform=not test.differs_by_thread)
        clamps = [t for arm in arms for t in test.if_true if arm.number == t.right.number]
        return result.clamped(clamps[0].left, clamps[0].right.number) if clamps else result

    def _size(self, node: ir.SizeOf) -> Value:
        operand = node.operand
        of_type = self.type(operand) if isinstance(operand, str) else self.value(operand).type
        size, size_type = layout.size_of(self.frame.scope, of_type), builtin("size_t")
        return constant(size, size_type) if size else Value(type=size_type)


def _either(one: Guards, other: Guards) -> Guards:
    """The tests of both, of which none need hold."""
    return tuple(
        Test(
            test.at,
            "?" + test.symbol.lstrip("?"),
            test.left,
            test.right,
            test.subject,
            () if position else (one, other),
        )
        for position, test in enumerate(one + other)
    )


def _template_argument(name: str, bound: Bound) -> Value:
    value = bound.value
    if value is not None and value.number is not None:
        return value if isinstance(value, Value) else constant(value.number)
    if isinstance(value, Value) and (value.role or value.taint):
        return value
    role = Role.BLOCK_SIZE if names_block_size(name) else None
    term = value.term if isinstance(value, Value) and value.term is not None else Symbol(name)
    return intrinsics.vendor_test(name) or Value(term=term, role=role)


def _statement(run: Interpreter, statement: ir.Expression) -> Value:
    """In the place of an expression, where a macro or a syntax error has put it."""
    control.execute(run, statement)
    return UNKNOWN


_EXPRESSIONS: dict[type, Callable[[Interpreter, Any], Value]] = {
    ir.Constant: lambda _, node: literal(node.text),
    ir.Opaque: lambda run, node: derived_from([run.value(part) for part in node.parts]),
    ir.Name: Interpreter._name,
    ir.Instance: Interpreter.instantiate,
    ir.Binary: Interpreter._binary,
    ir.Unary: Interpreter._unary,
    ir.Choice: Interpreter._choice,
    ir.SizeOf: Interpreter._size,
    ir.Member: memory.member,
    ir.Load: memory.load,
    ir.Address: memory.address_of,
    ir.Assign: lambda run, node: memory.assign(run, node.target, run.value(node.value), node.node),
    ir.Declare: memory.declare,
    ir.Using: memory.using,
    ir.Construct: calls.construct,
    ir.Call: calls.call,
    ir.Lambda: calls.define_lambda,
    **dict.fromkeys((ir.If, ir.Loop, ir.Exit), _statement),
}
