"""What a loop does to its counter."""

import re
from typing import NamedTuple

from waveport.analysis.values import Test
from waveport.cpp import integers

_ASSIGNED = re.compile(
    r"(?<![\w.>])(\w++)\s*+(?:(?:<<|>>|[-+*/%&|^])?=(?!=)|\+\+|--)|(?:\+\+|--)\s*(\w+)"
)
_STEP = re.compile(
    r"(?<![\w.>])(\w++)\s*+(?:(<<|>>|[-+*/])=|=\s*\1\s*(<<|>>|[-+*/]))\s*(\d+|\1)[uU]?\s*(?:[;,)]|$)"
    r"|(?<![\w.>])(\w++)\s*+(\+\+|--)|(\+\+|--)\s*(\w+)"
)
_MOST_PASSES = 64


class Step(NamedTuple):
    symbol: str
    amount: int

    @property
    def halves(self) -> bool:
        return self in ((">>", 1), ("/", 2))


def assigned_in(text: str) -> set[str]:
    return {before or after for before, after in _ASSIGNED.findall(text)}


def constant_steps(text: str) -> dict[str, Step]:
    """The variables that `text` moves by a literal amount, such as `d >>= 1` and `++i`."""
    steps = {}
    for name, symbol, spelled_out, amount, *counting in _STEP.findall(text):
        if not name:
            steps[counting[0] or counting[3]] = Step((counting[1] or counting[2])[0], 1)
        elif amount != name:
            steps[name] = Step(symbol or spelled_out, int(amount[:20]))
        elif (symbol or spelled_out) == "+":
            steps[name] = Step("*", 2)
    return steps


def values_taken(start: int | None, step: Step, test: Test) -> tuple[int, ...]:
    """Every value of a counter, or none where there are many or the bounds are not known."""
    values: list[int] = []
    while holds := integers.compute(test.symbol, start, test.right.number):
        if len(values) == _MOST_PASSES:
            return ()
        assert start is not None
        values.append(start)
        start = integers.compute(step.symbol, start, step.amount)
    return () if holds is None else tuple(values)
