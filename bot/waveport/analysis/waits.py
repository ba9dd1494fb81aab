"""Loops with no retry limit that wait for memory to change."""

from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.events import Access, Call, Guards, Loop
from waveport.analysis.terms import Counter, symbols_in
from waveport.analysis.trace import Trace
from waveport.analysis.values import Taint
from waveport.vendors.vocabulary import BARRIERS, VOTES


class Spin(NamedTuple):
    loop: Loop
    acquires: str | None  # the atomic with which it takes a lock
    flags: frozenset[str]  # the memory that it reads
    guards: Guards


def spins(trace: Trace) -> Iterator[Spin]:
    for loop in trace.all(Loop):
        tested = (
            value.term for test in loop.condition.if_true for value in (test.left, test.right)
        )
        counts = any(_steps_in(loop, each.identity) for t in tested for each in symbols_in(t))
        if loop.loop.update or counts:
            continue
        calls = trace.between(Call, loop.time, loop.end)
        if lock := next((call for call in calls if _acquires(call, loop)), None):
            if not _takes_turns(trace, lock):
                yield Spin(loop, lock.name, frozenset(), lock.guards)
        elif Taint.VOLATILE_READ in loop.condition.taint:
            reads = trace.between(Access, loop.time, loop.end)
            if not trace.has_barrier_between(loop.time, loop.end):
                yield Spin(loop, None, frozenset(each.name for each in reads), loop.guards)


def _takes_turns(trace: Trace, lock: Call) -> bool:
    """Its loop releases the lock in the pass that took it, and a vote keeps that code inside."""
    around = [each for each in trace.all(Loop) if each.time <= lock.time < each.end]
    loop = max(around, key=lambda each: each.time)
    taken, *later = (e for e in trace.between(Access, lock.time, loop.end) if e.writes)
    return any(each.memory == taken.memory for each in later) and any(
        call.name in VOTES | BARRIERS and len(call.guards) <= len(lock.guards)
        for call in trace.between(Call, loop.time, loop.end)
    )


def _steps_in(loop: Loop, counter: object) -> bool:
    return isinstance(counter, Counter) and counter.loop is loop.loop and counter.is_counted


def _acquires(call: Call, loop: Loop) -> bool:
    """A lock swaps a fixed "free" for "taken" at one address; a lock-free retry varies either."""
    if call.name not in ("atomicCAS", "atomicExch") or len(call.arguments) < 2:
        return False
    address, *operands = (each.value for each in call.arguments)
    changing = (each.identity for each in symbols_in(address.term))
    if any(isinstance(each, Counter) and each.loop is loop.loop for each in changing):
        return False
    first, last = operands[0].number, operands[-1].number
    return bool(first) if call.name == "atomicExch" else first is not None and first != last
