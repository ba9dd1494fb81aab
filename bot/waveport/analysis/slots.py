"""Shared arrays that have a slot for each warp, and too few of them."""

from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.events import Access, Allocation
from waveport.analysis.threads import MOST_THREADS, Block, Thread, blocks_of
from waveport.analysis.trace import Trace
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Split, Value


class Shortage(NamedTuple):
    """Groups of 32 index an array that was sized for groups of 64."""

    store: Access
    warp: Split
    size: Value
    waves: Split


def shortages(trace: Trace) -> Iterator[Shortage]:
    arrays = {each.memory: each for each in trace.all(Allocation)}
    for store in trace.array_accesses:
        row, array = store.indexes[0], arrays.get(store.memory)
        if not (array and store.writes and row.split and row.is_a(Role.WARP, LOGICAL_WARP)):
            continue
        for size in _sizes(trace, array):
            counts = size.splits(Role.COUNT, WIDE_WAVE)
            if counts and _is_exceeded(trace, store, counts[0], _slots(size, array)):
                yield Shortage(store, row.split, size, counts[0])


def _sizes(trace: Trace, array: Allocation) -> list[Value]:
    if array.memory.type.extents[:1] != (None,):
        return [array.rows]
    return [each.shared_bytes.value for each in trace.launched_as if each.shared_bytes]


def _slots(size: Value, array: Allocation) -> int | None:
    if size is array.rows:
        return size.number
    each = array.memory.type.element.bytes
    return size.number // each if size.number and each else None


def _is_exceeded(trace: Trace, store: Access, count: Split, slots: int | None) -> bool:
    """With no known launch, a block may have the threads that the array was sized for."""
    if not isinstance(count.total, int) or slots is None:
        return False
    for block in blocks_of(trace) or [Block((min(count.total, MOST_THREADS), 1, 1))]:
        last = Thread(block, max(0, block.size - LOGICAL_WARP))
        if (last.number(store.indexes[0].term) or 0) >= slots and last.passes(store.guards):
            return True
    return False
