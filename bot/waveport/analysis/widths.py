"""Whether a bound is the hardware's width, or a template's parameter that may be."""

import re

from waveport.analysis.events import Event, Test
from waveport.analysis.terms import Counter, Formula, Symbol, Term, affine
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE
from waveport.cpp.brackets import closer, split_arguments
from waveport.cpp.declarations import Declaration
from waveport.cpp.text import Span


def counts_from_the_waves_end(unit: Unit, test: Test) -> bool:
    """As `lane == warpSize - 1` does, or `lane >= step` with steps up to a template's width."""
    bound = test.right
    if bound.term is None:
        return False
    parts = affine(bound.term)
    if bound.follows_hardware:
        return LOGICAL_WARP <= parts.get(1, 0) < WIDE_WAVE + (len(parts) > 1)
    return any(times == 1 and _may_be_the_wave(unit, test, _limit(p)) for p, times in parts.items())


def _limit(term: Term) -> Term:
    counter = term.identity if isinstance(term, Symbol) else None
    return counter.limit[1] if isinstance(counter, Counter) and counter.limit else term


def _may_be_the_wave(unit: Unit, event: Event, term: Term) -> bool:
    """Whether its class asks `WIDTH == warpSize`, as CUB's do, and is not only used below that."""
    inside = event.at.frame.scope.enclosing_class
    names = [each.name for each in inside.definition.template_parameters] if inside else []
    if not inside or not isinstance(term, Symbol) or term.name not in names:
        return False
    definition = inside.definition
    constants = [each for each in unit.view.constants if each.region is definition and each.value]
    asks = any(
        value.follows_hardware and value.term == Formula("==", (term, WIDE_WAVE), 3)
        for value in (unit.value_of(each.value) for each in constants if each.value)
    )
    given = _given(unit, definition, names.index(term.name)) if asks else []
    return asks and (not given or any(each in (None, WIDE_WAVE) for each in given))


def _given(unit: Unit, template: Declaration, position: int) -> list[int | None]:
    """The argument at that position, at each use in the file."""
    code, numbers = unit.view.code, []
    for use in re.finditer(rf"\b{template.name}\s*<", code):
        end = closer(code, use.end() - 1, len(code))
        for start, stop in split_arguments(code, use.end(), end or use.end())[position:][:1]:
            numbers.append(unit.value_of(Span(unit.file, start, stop)).number)
    return numbers
