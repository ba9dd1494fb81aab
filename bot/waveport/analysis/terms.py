"""An integer as a formula over thread indexes, parameters and loop counters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from waveport.cpp import integers

_LARGEST = 200  # nodes; `x += x` doubles a formula
_COMPUTED = frozenset({*"+-*/%&|^<>", "<<", ">>", "<=", ">=", "==", "!=", "min", "max"})


class Symbol(NamedTuple):
    """`threadIdx.x`, a parameter such as `params.n`, or a variable whose value is not known."""

    name: str
    identity: object = None  # tells namesakes apart; a `Counter` for what a loop changes


class Formula(NamedTuple):
    symbol: str  # an operator, a function's name, `[]` for a load or `?:` for a join
    operands: tuple["Term", ...]
    size: int


Term = int | Symbol | Formula


@dataclass(eq=False)
class Counter:
    """A variable that a loop changes. Each part is None where it is not known."""

    loop: object
    start: Term | None = None
    step: tuple[str, Term] | None = None
    limit: tuple[str, Term] | None = None  # what the loop's condition holds it to

    @property
    def is_counted(self) -> bool:
        """Whether it moves by a constant."""
        return self.step is not None and isinstance(self.step[1], int)


THREAD_X = Symbol("threadIdx.x")


def fresh(name: str = "?") -> Symbol:
    return Symbol(name, object())


def formula(symbol: str, *operands: Term | None) -> Term:
    known: tuple[Term, ...] = ()
    size = 1
    for each in operands:
        known += (fresh() if each is None else each,)
        size += each.size if type(each) is Formula else 1
    return Formula(symbol, known, size) if size <= _LARGEST else fresh()


def symbols_in(term: Term | None) -> Iterator[Symbol]:
    if isinstance(term, Symbol):
        yield term
    elif isinstance(term, Formula):
        for operand in term.operands:
            yield from symbols_in(operand)


def evaluate(term: Term | None, leaf: Callable[[Symbol | Formula], int | None]) -> int | None:
    """`leaf` gives the value of a symbol, and of a load, a call or a join."""
    if term is None or isinstance(term, int):
        return term
    if isinstance(term, Symbol) or len(term.operands) != 2 or term.symbol not in _COMPUTED:
        return leaf(term)
    left = evaluate(term.operands[0], leaf)
    right = None if left is None else evaluate(term.operands[1], leaf)
    if term.symbol in ("min", "max") and left is not None and right is not None:
        return min(left, right) if term.symbol == "min" else max(left, right)
    return integers.compute(term.symbol, left, right)


def affine(term: Term, factor: int = 1) -> dict[Term, int]:
    """`term` as a sum: the factor of each part that is no sum itself. Under 1 is the constant."""
    if isinstance(term, int):
        return {1: term * factor} if term * factor else {}
    if isinstance(term, Formula) and term.symbol in ("+", "-", "*") and len(term.operands) == 2:
        left, right = term.operands
        if term.symbol != "*":
            total = affine(left, factor)
            for part, times in affine(right, factor if term.symbol == "+" else -factor).items():
                total[part] = total.get(part, 0) + times
            return {part: times for part, times in total.items() if times}
        for number, other in ((left, right), (right, left)):
            if isinstance(number, int):
                return affine(other, factor * number)
    return {term: factor}
