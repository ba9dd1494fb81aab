"""Sums of products of names, so that `(rows - 1) * cols + cols` comes out as `rows * cols`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

_MOST_TERMS = 50


@dataclass(frozen=True)
class Polynomial:
    terms: Mapping[tuple[str, ...], int]  # sorted factors, and their coefficient, which is not 0

    @classmethod
    def of(cls, value: int | str) -> "Polynomial":
        """A string is one factor: a name, or a formula in brackets."""
        return cls({(value,): 1} if isinstance(value, str) else {(): value} if value else {})

    @property
    def number(self) -> int | None:
        return None if any(self.terms) else self.terms.get((), 0)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        total = Counter(self.terms)
        total.update(other.terms)
        if len(total) > _MOST_TERMS:
            raise ValueError("too many terms")
        return Polynomial({factors: times for factors, times in total.items() if times})

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other * Polynomial.of(-1)

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        products = (
            Polynomial({tuple(sorted(ours + theirs)): times * by})
            for ours, times in self.terms.items()
            for theirs, by in other.terms.items()
        )
        return sum(products, Polynomial({}))

    def __floordiv__(self, other: "Polynomial") -> "Polynomial":
        by = other.number
        if by and all(times % by == 0 for factors, times in self.terms.items() if factors):
            return Polynomial({key: n // by for key, n in self.terms.items() if n // by})
        return Polynomial.of(f"({self._operand} / {other._operand})")

    def __str__(self) -> str:
        terms = sorted(self.terms.items(), key=lambda term: (-len(term[0]), term[1] < 0))
        products = (
            " * ".join([str(times)] * (times != 1 or not factors) + list(factors))
            for factors, times in terms
        )
        return " + ".join(products).replace("+ -1 * ", "- ").replace("+ -", "- ") or "0"

    @property
    def _operand(self) -> str:
        return text if (text := str(self)).replace("_", "").isalnum() else f"({text})"
