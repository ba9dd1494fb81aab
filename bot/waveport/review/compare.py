"""Which of the head's findings the base did not have.

Each finding of the base accounts for at most one of the head, so a second copy is new. They are
paired in rounds, from the surest likeness to the loosest.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from waveport.cpp.shape import Tokens, shape, tokens
from waveport.findings import Finding
from waveport.review.sides import ReviewSides
from waveport.trees.diff import Block

MAX_CANDIDATES = 50  # looked at for one finding; keeps a round linear
MENDED_LIKENESS = 0.7
SAME_FUNCTION_LIKENESS = 0.5


@dataclass(frozen=True, eq=False)
class _Use:
    finding: Finding
    path: str | None  # in the base
    line: int | None  # in the base, if the change left it alone
    block: Block | None  # otherwise, the edit that holds it
    code: Tokens
    code_shape: Tokens
    span_shape: Tokens
    cause_shapes: tuple[Tokens, ...]

    @property
    def home(self) -> tuple[str | None, str]:
        return self.path, self.finding.function


_Key = Callable[[_Use], Hashable | None]
_STAYED: tuple[_Key, ...] = (
    lambda use: use.line and (use.path, use.line, use.finding.at.column, use.finding.cause_key),
    lambda use: use.line and (use.path, use.line),
    lambda use: use.block and (use.home, use.block, use.code),
    lambda use: use.block and (use.home, use.block, use.code_shape),
    lambda use: (use.home, use.code),
    lambda use: use.block and (use.home, use.block, use.finding.cause_key),
    lambda use: use.block and (use.home, use.block, use.span_shape),
)
_MOVED: tuple[_Key, ...] = (
    lambda use: (use.finding.function, use.code),
    lambda use: (use.home, use.finding.cause_key),
    lambda use: use.block and use.code,
)
_MOVED_AND_RENAMED: tuple[_Key, ...] = (
    lambda use: use.code_shape,
    lambda use: use.block and use.span_shape,
)


def added_findings(
    sides: ReviewSides, base: Sequence[Finding], head: Sequence[Finding]
) -> list[Finding]:
    if not base or not head:
        return list(head)
    old = [_in_base(sides, finding) for finding in base]
    new = [_in_head(sides, finding) for finding in head]

    def in_like_functions(before: _Use, after: _Use) -> bool:
        first = sides.base.surroundings(before.finding.at)
        second = sides.head.surroundings(after.finding.at)
        shorter = min(first.total(), second.total())
        return (first & second).total() > SAME_FUNCTION_LIKENESS * shorter

    for key in _STAYED:
        old, new = _unpaired(old, new, key, _same_fault)
    # A fault that was mended where it stood has not moved: the same fault elsewhere is new.
    old = [use for use in old if new and not _mended(sides, use)]
    for key in _MOVED:
        old, new = _unpaired(old, new, key, _same_fault)
    for key in _MOVED_AND_RENAMED:
        old, new = _unpaired(
            old, new, key, lambda a, b: _same_fault(a, b) and in_like_functions(a, b)
        )
    return [use.finding for use in new]


def _unpaired(
    old: list[_Use], new: list[_Use], key: _Key, fits: Callable[[_Use, _Use], bool]
) -> tuple[list[_Use], list[_Use]]:
    candidates: dict[Hashable, deque[_Use]] = defaultdict(deque)
    for use in old:
        if likeness := key(use):
            candidates[use.finding.rule, likeness].append(use)
    paired: set[_Use] = set()
    for use in new:
        queue = candidates.get((use.finding.rule, key(use)), deque())
        if match := next((c for c in islice(queue, MAX_CANDIDATES) if fits(c, use)), None):
            queue.remove(match)
            paired |= {match, use}
    return [use for use in old if use not in paired], [use for use in new if use not in paired]


def _same_fault(before: _Use, after: _Use) -> bool:
    same_cause = (
        before.finding.cause_key == after.finding.cause_key
        or before.cause_shapes == after.cause_shapes
        or all(use.finding.cause_key == use.finding.function for use in (before, after))
    )
    return same_cause and before.finding.severity.reaches(after.finding.severity)


def _mended(sides: ReviewSides, use: _Use) -> bool:
    """The line, or a close likeness of it, still stands in its function and has no such finding."""
    path = sides.head_path(use.finding.at.path)
    if path is None:
        return False
    if use.block is None:
        return True
    for number in use.block.head[:MAX_CANDIDATES]:
        function = sides.head.function_at(path, number)
        if function and function.name == use.finding.function:
            line = tokens(sides.head.lines(path, number, number)[0])
            if SequenceMatcher(None, use.code[:200], line[:200]).ratio() >= MENDED_LIKENESS:
                return True
    return False


def _in_base(sides: ReviewSides, finding: Finding) -> _Use:
    at = finding.at
    removed = sides.diff_from(at.path).removed
    block = next((removed[n] for n in range(at.line, at.end_line + 1) if n in removed), None)
    return _use(finding, at.path, None if at.line in removed else at.line, block)


def _in_head(sides: ReviewSides, finding: Finding) -> _Use:
    at = finding.at
    diff = sides.diff_to(at.path)
    block = diff.added.get(sides.changed_line(at) or 0)
    return _use(finding, sides.base_path(at.path), diff.base_line(at.line), block)


def _use(finding: Finding, path: str | None, line: int | None, block: Block | None) -> _Use:
    code = tokens(finding.at.text)
    *lines, last = finding.at.text.split("\n")
    span = "\n".join([*lines, last[: finding.at.end_column - 1]])[finding.at.column - 1 :]
    span_shape = shape(tokens(span))
    cause_shapes = tuple(shape(tokens(cause.text)) for cause in finding.causes)
    return _Use(finding, path, line, block, code, shape(code), span_shape, cause_shapes)
