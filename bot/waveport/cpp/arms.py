"""A pass reads one arm of each `#if`. The other arms of an undecided one get further passes."""

from collections.abc import Sequence

from waveport.cpp.directives import Branch
from waveport.cpp.preprocessor import Arms, Choice, Inclusion

MOST_FURTHER_PASSES = 3


def unread_arms(passes: Sequence[Inclusion]) -> Arms:
    """For one more pass over a file: an unread arm of each `#if`, and the arms around those."""
    choices = [choice for each in passes for choice in each.choices if choice.passed_over]
    if not choices or len(passes) > MOST_FURTHER_PASSES:
        return frozenset()
    read = {c.taken.span.start for each in passes for c in each.choices if c.taken}
    chosen: dict[int, Branch] = {}  # by where its conditional starts
    for choice in choices:
        unread = [
            arm for arm in choice.passed_over if arm.span.start not in read and _has_code(arm)
        ]
        way = _way_to(choice, unread[0]) if unread else {}
        if all(chosen.get(start, arm) is arm for start, arm in way.items()):
            chosen |= way
    return frozenset((arm.span.file.path, arm.span.start) for arm in chosen.values())


def _way_to(choice: Choice, arm: Branch) -> dict[int, Branch]:
    way, outer = {choice.start: arm}, choice.outer
    while outer and outer.taken:
        way[outer.start], outer = outer.taken, outer.outer
    return way


def _has_code(arm: Branch) -> bool:
    file, start, end = arm.body
    return file.masked.find("(", start, end) >= 0 or file.masked.find(";", start, end) >= 0
