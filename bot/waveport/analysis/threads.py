"""Works out what single threads of a block do, from the terms that a trace holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from zlib import crc32

from waveport.analysis.events import Guards, Launch, Test
from waveport.analysis.lanes import is_for_32_lanes
from waveport.analysis.terms import Counter, Formula, Symbol, Term, evaluate
from waveport.analysis.trace import Trace
from waveport.analysis.values import Value
from waveport.cpp import integers
from waveport.vendors.vocabulary import names_thread

MOST_THREADS = 1024
_MOST_BLOCKS = 16
_LARGEST_GUARDS = 400  # nodes
GUESSES = (5, 0, 1, 1000)  # with which to look for a run that shows a fault


@dataclass(frozen=True)
class Block:
    """A shape that a kernel may be launched with."""

    shape: tuple[int, ...] = (MOST_THREADS, 1, 1)
    launch: Launch | None = None  # without one, the shape is only assumed
    arguments: Mapping[str, int] = field(default_factory=dict)  # of the kernel's template

    @property
    def size(self) -> int:
        return prod(self.shape)

    def wave(self, number: int, lanes: int, guess: int | None = None) -> list["Thread"]:
        first = number * lanes
        return [Thread(self, at, guess) for at in range(first, min(first + lanes, self.size))]


@dataclass(frozen=True)
class Thread:
    """With a `guess`, each unknown size is that, and each unknown load or call gives 0 or 1."""

    block: Block
    index: int
    guess: int | None = None
    _starts: dict[Counter, int | None] = field(default_factory=dict)

    def number(self, term: Term | None) -> int | None:
        return evaluate(term, self._leaf)

    def passes(self, guards: Guards) -> bool | None:
        if _size(guards) > _LARGEST_GUARDS:
            return None
        answers = [self._passes(test) for test in guards if test.symbol[0] != "?" or test.either]
        return False if False in answers else None if None in answers else True

    def _passes(self, test: Test) -> bool | None:
        if test.either:
            sides = [self.passes(side) if side else None for side in test.either]
            return True if True in sides else None if None in sides else False
        right = self.number(test.right.term)
        left = None if right is None else self.number(test.left.term)
        holds = integers.compute(test.symbol, left, right)
        return None if holds is None else bool(holds)

    def _leaf(self, term: Symbol | Formula) -> int | None:
        if isinstance(term, Formula):
            if self.guess is None or term.symbol == "?:":
                return None
            return crc32(repr([self.guess, *map(self.number, term.operands)]).encode()) % 2
        block, (variable, _, axis) = self.block, term.name.partition(".")
        if variable == "threadIdx":
            at = "xyz".index(axis)
            return self.index // prod(block.shape[:at]) % block.shape[at]
        if variable == "blockDim":
            return block.shape["xyz".index(axis)]
        if term.identity is None and term.name in block.arguments:
            return block.arguments[term.name]
        if self.guess is None:
            return None
        if isinstance(counter := term.identity, Counter) and counter.start is not None:
            if counter not in self._starts:
                self._starts[counter] = self.number(counter.start)
            return self._starts[counter]  # in the loop's first pass
        return self.index if names_thread(term.name) else self.guess


@lru_cache(maxsize=1)  # each thread of a wave asks
def _size(guards: Guards) -> int:
    terms = (value.term for test in guards for value in (test.left, test.right))
    return sum(term.size if isinstance(term, Formula) else 1 for term in terms)


def blocks_of(trace: Trace) -> list[Block]:
    """Those that its launches are known to make."""
    launches = trace.launched_as[:1] if trace.is_instance else trace.launched_as
    blocks = {
        (block.shape, *block.arguments.items()): block
        for launch in launches
        if not is_for_32_lanes(launch.guards)
        for block in _blocks(launch)
    }
    return list(blocks.values())[:_MOST_BLOCKS]


def _blocks(launch: Launch) -> Iterator[Block]:
    bound = launch.callees[0].scope.bound if len(launch.callees) == 1 else {}
    arguments = {
        name: value.number
        for name, value in bound.items()
        if isinstance(value, Value) and value.number is not None
    }
    for shape in launch.shapes:
        if min(shape) > 0 and prod(shape) <= MOST_THREADS:
            yield Block((*shape, 1, 1)[:3], launch, arguments)
