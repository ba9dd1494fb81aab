"""A launcher's `n = 1 << 24` is too large to emulate, so the case chooses it instead."""

from collections.abc import Iterable
from functools import partial

from waveport.analysis.terms import Symbol, Term
from waveport.analysis.values import WIDE_WAVE, Value
from waveport.checks.infer.extents import Extents
from waveport.checks.infer.symbolic import LARGE, Stated, constant_behind, parts_of, substituted


class StatedSizes:
    def __init__(self, fixed: Iterable[Term | None], words: frozenset[str]) -> None:
        """Constants stay that are among the kernel's `words`, or part of a `fixed` term."""
        self._fixed = {part for term in fixed for part in parts_of(term)}
        self._words = words
        self.in_term = partial(substituted, replacement=self._replacement)

    def in_value(self, value: Value) -> Value:
        fields = tuple((name, self.in_value(each)) for name, each in value.fields)
        term = None if value.term is None else self.in_term(value.term)
        return value._replace(term=term, fields=fields)

    def _replacement(self, part: Term) -> Term | None:
        if not isinstance(part, Symbol) or (behind := constant_behind(part)) is None:
            return None
        name, is_local = part.name.rpartition("::")[2], isinstance(part.identity, Stated)
        is_large = (Extents({}, WIDE_WAVE).number(behind) or 0) >= LARGE
        if is_large and part not in self._fixed and (is_local or name not in self._words):
            return Symbol(name, "stated")
        return behind if is_local else None
