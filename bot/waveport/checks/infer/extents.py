"""The largest value that an index takes in a launch, as a formula in the case's values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from waveport.analysis import terms
from waveport.analysis.events import Guards
from waveport.analysis.terms import Formula, Symbol, Term
from waveport.checks.formula import evaluate
from waveport.checks.infer.polynomial import Polynomial
from waveport.checks.infer.symbolic import LARGEST_DEVICE, WIDTH, constant_behind
from waveport.cpp import integers

INTEGERS_BELOW = 8  # of a drafted integer input, which the kernel may use as an index

_ONE = Polynomial.of(1)
_MIRRORED = {">": "<", ">=": "<=", "==": "=="}
_MOST_STEPS = 2_000

Case = Mapping[str, float]


class _Bound(NamedTuple):
    largest: Polynomial
    uniform: bool  # it always has that value


def size(length: Polynomial, case: Case) -> int:
    """Raises `ValueError`."""
    return int(evaluate(str(length), case, whole=True)) if length.number is None else length.number


@dataclass
class Extents:
    case: Case
    width: int
    grid: Sequence[Term] = ()
    block: Sequence[Term] = ()
    ramps: Mapping[str, int] = field(default_factory=dict)  # the step of each input that rises
    strides: Counter[str] = field(default_factory=Counter)  # how often each value scales an index
    _limits: dict[Term, list[tuple[Term, int]]] = field(default_factory=dict)
    _steps: int = 0

    def largest(self, index: Term | None, guards: Guards = ()) -> Polynomial | None:
        self._steps, self._limits = 0, {}
        for test in guards:
            for symbol, low, high in (
                (test.symbol, test.left.term, test.right.term),
                (_MIRRORED.get(test.symbol), test.right.term, test.left.term),
            ):
                if symbol in ("<", "<=", "==") and low is not None and high is not None:
                    self._limits.setdefault(low, []).append((high, symbol == "<"))
        try:
            return self._bound(index).largest
        except ValueError:
            return None

    def number(self, term: Term) -> int | None:
        """The value of what is the same in every thread."""
        self._steps, self._limits = 0, {}
        try:
            largest, uniform = self._bound(term)
            return size(largest, self.case) if uniform else None
        except ValueError:
            return None

    def _size(self, length: Polynomial) -> int:
        return size(length, self.case)

    def _bound(self, term: Term | None) -> _Bound:
        """Raises `ValueError` where there is no telling."""
        self._steps += 1
        if term is None or self._steps > _MOST_STEPS:
            raise ValueError("too intricate")
        if isinstance(term, int):
            return _Bound(Polynomial.of(term), True)
        own = None
        with suppress(ValueError):
            own = self._symbol(term) if isinstance(term, Symbol) else self._formula(term)
        if not (own and own.uniform) and (limits := list(self._limits_of(term))):
            return _Bound(min(limits, key=self._size), False)
        if own is None:
            raise ValueError("no bound")
        return own

    def _limits_of(self, term: Term) -> Iterator[Polynomial]:
        limits = self._limits.pop(term, [])  # a limit may hold the term itself
        for limit, is_strict in limits:
            with suppress(ValueError):
                yield self._bound(limit).largest - Polynomial.of(int(is_strict))
        self._limits[term] = limits

    def _symbol(self, symbol: Symbol) -> _Bound:
        if symbol == WIDTH:
            return _Bound(Polynomial.of(self.width), True)
        if (behind := constant_behind(symbol)) is not None:
            return self._bound(behind)
        if isinstance(counter := symbol.identity, terms.Counter):
            return _Bound(self._counter(counter), False)
        if symbol.name in self.case and symbol.identity is None:
            return _Bound(Polynomial.of(symbol.name), True)
        owner, _, member = symbol.name.rpartition(".")
        if owner in ("threadIdx", "blockDim", "blockIdx", "gridDim"):
            sizes = self.block if owner in ("threadIdx", "blockDim") else self.grid
            count = self._bound([*sizes, 1, 1, 1]["xyz".index(member)]).largest
            return _Bound(count, True) if "Dim" in owner else _Bound(count - _ONE, False)
        if member in LARGEST_DEVICE:
            return _Bound(Polynomial.of(LARGEST_DEVICE[member]), True)
        raise ValueError(symbol.name)

    def _counter(self, counter: terms.Counter) -> Polynomial:
        if counter.step and counter.step[0] in ("-", "/", ">>"):
            return self._bound(counter.start).largest
        if counter.limit and counter.limit[0] in ("<", "<=", "!="):
            return self._bound(counter.limit[1]).largest - Polynomial.of(
                int(counter.limit[0] != "<=")
            )
        raise ValueError("it grows without a limit")

    def _formula(self, term: Formula) -> _Bound:
        symbol, operands = term.symbol, term.operands
        if symbol == "[]":
            step = self.ramps.get(operands[0].name) if isinstance(operands[0], Symbol) else None
            ramp = step and self._bound(operands[1]).largest * Polynomial.of(step)
            return _Bound(ramp or Polynomial.of(INTEGERS_BELOW - 1), False)
        if symbol == "?" and (test := self._or_none(operands[0])) and test.uniform:
            return self._bound(operands[1 if self._size(test.largest) else 2])
        if symbol in ("?", "?:", "max"):
            arms = [self._bound(each) for each in operands[-2:]]
            uniform = all(arm.uniform for arm in arms)
            return _Bound(max((arm.largest for arm in arms), key=self._size), uniform)
        if symbol.startswith("__shfl") and operands:
            return _Bound(self._bound(operands[symbol.endswith("_sync")]).largest, False)
        if len(operands) != 2:
            raise ValueError(symbol)
        left, right = map(self._or_none, operands)
        if left and right:
            return self._combined(symbol, left, right)
        if symbol == "min" and (known := left or right):
            return _Bound(known.largest, False)
        if right and symbol in ("%", "&"):
            return _Bound(right.largest - Polynomial.of(int(symbol == "%")), False)
        if left and symbol in ("-", "/", ">>", "%", "&"):
            return _Bound(left.largest, False)
        raise ValueError(symbol)

    def _or_none(self, term: Term) -> _Bound | None:
        try:
            return self._bound(term)
        except ValueError:
            return None

    def _combined(self, symbol: str, left: _Bound, right: _Bound) -> _Bound:
        a, b, uniform = left.largest, right.largest, left.uniform and right.uniform
        if symbol in ("<<", ">>") and 0 <= (bits := self._size(b)) < 64:
            symbol, b = "*" if symbol == "<<" else "/", Polynomial.of(2**bits)
        if symbol == "+":
            return _Bound(a + b, uniform)
        if symbol == "-":
            return _Bound(a - b if right.uniform else a, uniform)
        if symbol == "*":
            for stride in (each for each in (left, right) if each.uniform and not uniform):
                self.strides.update(name for term in stride.largest.terms for name in term)
            return _Bound(a * b, uniform)
        if symbol == "/":
            return _Bound(a // b if right.uniform and self._size(b) else a, uniform)
        if symbol == "min":
            return _Bound(min(a, b, key=self._size), uniform)
        if (
            uniform
            and (number := integers.compute(symbol, self._size(a), self._size(b))) is not None
        ):
            return _Bound(Polynomial.of(number), True)
        if symbol == "%":
            return _Bound(b - _ONE, False)
        if symbol == "&":
            return _Bound(b if right.uniform and 0 <= self._size(b) < self._size(a) else a, False)
        return _Bound(a + b if symbol in "|^" else _ONE, False)
