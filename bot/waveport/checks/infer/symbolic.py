"""The interpreter, keeping in its formulas the names that mean something else for each vendor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from waveport.analysis import ir
from waveport.analysis.events import Access, Call, Frame, Purpose
from waveport.analysis.interpreter import Interpreter
from waveport.analysis.program import Program
from waveport.analysis.terms import Formula, Symbol, Term, formula
from waveport.analysis.values import WIDE_WAVE, Value
from waveport.cpp.overloads import Callee, resolve
from waveport.cpp.scopes import Variable
from waveport.cpp.text import Span
from waveport.cpp.types import UNKNOWN_TYPE, Type


@dataclass(frozen=True)
class Named:
    """The identity of a symbol that spells a constant of the project, whose value is `term`."""

    term: Term


class Stated(Named):
    """Likewise of a launcher's variable that holds a large number."""


LARGE = 512
WIDTH = Symbol("waveport_warp_size()", Named(WIDE_WAVE))  # as driver.h spells it

LARGEST_DEVICE = {
    "multiProcessorCount": 304,
    "maxThreadsPerMultiProcessor": 2048,
    "maxThreadsPerBlock": 1024,
}

_PRECEDENCE = {
    symbol: rank
    for rank, level in enumerate(("|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"), 1)
    for symbol in level.split()
}
_CHOICES = ("min", "max", "?")
_ROUNDS_UP = ("ceildiv", "divup", "divceil", "divroundup", "cdiv")


class Symbolic(Interpreter):
    def __init__(
        self, program: Program, frame: Frame, on_device: bool | None = None, whole: bool = False
    ) -> None:
        super().__init__(program, frame, on_device, whole)
        self.holders: dict[Term, str] = {}  # the first variable that each term was given to
        self.watched = ""  # a function's name
        self.watched_calls: list[Callee] = []

    def value(self, expression: ir.Expression) -> Value:
        if (
            self.watched
            and isinstance(expression, ir.Call)
            and ir.name_of(expression.callee) == self.watched
        ):
            return self._watch(expression)
        if isinstance(expression, ir.Name) and expression.name == self.watched:  # as a pointer
            for each in self.program.symbols.functions(self.watched)[:1]:
                types = [UNKNOWN_TYPE] * len(each.parameters)
                self.watched_calls += resolve(self.frame.scope, expression.spelling, types)
        value = super().value(expression)
        term = self._term(expression, value)
        return value if term is value.term else value._replace(term=term)

    def _term(self, expression: ir.Expression, value: Value) -> Term | None:
        term = value.term
        if isinstance(expression, ir.Name) and value.number is not None and term is not None:
            spelling = self._spelling(expression)
            return Symbol(spelling, Named(term)) if spelling else term
        if isinstance(expression, ir.Constant) and value.type.is_float:
            number = float(expression.text.rstrip("fF"))
            return int(number) if number.is_integer() else term
        if isinstance(expression, ir.Member) and expression.member.name in LARGEST_DEVICE:
            return Symbol(f"device.{expression.member.name}")
        if (
            isinstance(expression, ir.Call)
            and isinstance(term, Symbol)
            and isinstance(term.identity, Call)
        ):
            return Symbol(term.name, self.frame.fragment.text(expression.node))  # as `x.size(0)` is
        if not isinstance(term, Formula):
            return term
        if isinstance(expression, ir.Choice) and term.symbol == "?:":
            return _choice(self.peek(expression.condition).term, *term.operands)
        if isinstance(expression, ir.Load) and self.events and term.symbol == "[]":
            read = self.events[-1]
            memory = read.address.memory if isinstance(read, Access) else None
            return formula("[]", Symbol(memory.name), term.operands[1]) if memory else term
        return _rounded_up(term) if isinstance(expression, ir.Call) else term

    def _spelling(self, name: ir.Name) -> str | None:
        """How the end of the file would name it."""
        symbols = self.program.symbols
        if macro := symbols.macro(name.name, self.frame.place):
            is_global = symbols.macros[name.name] is macro and not macro.words - symbols.names - {
                w for w in macro.words if w[0].isdigit()
            }
            return name.name if is_global else None
        meaning = self.frame.scope.lookup(name.spelling)
        if not isinstance(meaning, Variable) or meaning.declaration.is_member:
            return None
        declaration = meaning.declaration
        return (
            None if declaration.template else "::".join([*symbols.home_of(declaration), name.name])
        )

    def _watch(self, call: ir.Call) -> Value:
        types = [self.value(argument).type for argument in call.arguments]
        if isinstance(call.callee, ir.Name):
            self.watched_calls += resolve(self.frame.scope, call.callee.spelling, types)
        return Value()

    def combine(
        self,
        symbol: str,
        left: Value,
        right: Value,
        first: ir.Expression,
        second: ir.Expression,
        node: Node,
    ) -> Value:
        result = super().combine(symbol, left, right, first, second, node)
        terms = left.term, right.term
        if result.number is None or None in terms or all(isinstance(each, int) for each in terms):
            return result
        return result._replace(term=formula(symbol, *terms))

    def convert(
        self,
        value: Value,
        to: Type,
        purpose: Purpose,
        name: str,
        node: Node,
        local: ir.Local | None = None,
    ) -> Value:
        result = super().convert(value, to, purpose, name, node, local)
        if result.number is not None and result.number == value.number and value.term is not None:
            result = result._replace(term=value.term)
        is_large = isinstance(result.term, int) and result.term >= LARGE
        if purpose == "variable" and is_large and result.term and not self.on_device:
            result = result._replace(term=Symbol(name, Stated(result.term)))
        if purpose in ("variable", "field") and result.term is not None:
            self.holders.setdefault(result.term, name)
        return result


class SymbolicProgram(Program):
    interpreter_type = Symbolic

    def hardware_width(self, span: Span) -> Value:
        return super().hardware_width(span)._replace(term=WIDTH)

    def named(self, name: str, value: Value, span: Span) -> Value:
        value = super().named(name, value, span)
        is_width = value.term == WIDE_WAVE and (
            value.follows_hardware or self._is_32_for_nvidia(name, span)
        )
        return value._replace(term=WIDTH) if is_width else value


def _choice(test: Term | None, then: Term, otherwise: Term) -> Term:
    compares_them = isinstance(test, Formula) and set(test.operands) == {then, otherwise}
    if compares_them and isinstance(test, Formula) and test.symbol in ("<", "<=", ">", ">="):
        is_least = (test.symbol[0] == "<") == (test.operands[0] == then)
        return formula("min" if is_least else "max", then, otherwise)
    return formula("?", test, then, otherwise) if test else formula("?:", then, otherwise)


def _rounded_up(call: Formula) -> Term:
    """A library's `ceil_div(a, b)` or `ceil(a / b)` in whole numbers."""
    operands = call.operands
    if call.symbol in ("ceil", "ceilf") and isinstance(inner := operands[0], Formula):
        operands = inner.operands if inner.symbol == "/" else ()
    elif not call.symbol.lower().replace("_", "").endswith(_ROUNDS_UP):
        return call
    return quotient_up(*operands) if len(operands) == 2 else call


def quotient_up(count: Term, by: Term) -> Term:
    spare = by - 1 if isinstance(by, int) else formula("-", by, 1)
    return formula("/", formula("+", count, spare), by)


def is_arithmetic(term: Term) -> bool:
    """Whether it is a formula whose meaning is known, and not a load or a library's call."""
    return isinstance(term, Formula) and (term.symbol in _PRECEDENCE or term.symbol in _CHOICES)


def constant_behind(term: Term) -> Term | None:
    return (
        term.identity.term
        if isinstance(term, Symbol) and isinstance(term.identity, Named)
        else None
    )


def parts_of(term: Term | None) -> Iterator[Term]:
    """It and all that is inside it, through the project's constants."""
    if term is not None:
        yield term
        for inner in term.operands if isinstance(term, Formula) else [constant_behind(term)]:
            yield from parts_of(inner)


def substituted(term: Term, replacement: Callable[[Term], Term | None]) -> Term:
    """With each outermost part replaced for which there is a replacement."""
    if (new := replacement(term)) is not None:
        return new
    if not isinstance(term, Formula):
        return term
    return formula(term.symbol, *(substituted(each, replacement) for each in term.operands))


def spelled(term: Term, outer: int = 0) -> str:
    """As C++. `outer` is the precedence of what stands around it."""
    if not isinstance(term, Formula):
        return term.name if isinstance(term, Symbol) else str(term)
    if term.symbol in ("min", "max"):
        return f"waveport_{term.symbol}({', '.join(map(spelled, term.operands))})"
    if term.symbol == "?":
        return "({} ? {} : {})".format(*map(spelled, term.operands))
    rank, (left, right) = _PRECEDENCE[term.symbol], term.operands
    text = f"{spelled(left, rank)} {term.symbol} {spelled(right, rank + 1)}"
    return f"({text})" if rank < outer else text
