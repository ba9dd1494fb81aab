"""Where the result of a shuffle ladder ends up, and how the code groups the lanes there."""

from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.events import Access, Guards
from waveport.analysis.lanes import reach
from waveport.analysis.trace import Trace
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Exchange, Role, Split, Taint


class Reduction(NamedTuple):
    lanes: int  # how many the ladder combines
    ladder: list[Exchange]  # the widest step first
    store: Access
    groups: list[Split]  # those that pick the lane that writes, or failing that the place


def leaders(guards: Guards) -> list[Split]:
    """The splits behind tests such as `lane == 0`."""
    return [
        test.left.split
        for test in guards
        if test.symbol == "==" and test.right.number is not None
        if test.left.role is Role.LANE and test.left.split
    ]


def reductions(trace: Trace) -> Iterator[Reduction]:
    for store in trace.stores:
        lanes = reach(store.value) if store.value and store.value.taint else None
        if lanes is None or store.value is None:
            continue
        ladder = sorted(store.value.marked(Exchange), key=lambda step: -max(step.distances or (0,)))
        groups = leaders(store.guards) or [
            split for split in store.address.marked(Split) if split.role is Role.WARP
        ]
        if not groups and Taint.PER_THREAD not in store.address.taint:
            groups = _first_thread_of_one_wave(trace, store)
        elif not groups and store.memory.space == "global" and not trace.splits_of(LOGICAL_WARP):
            groups = _lanes_that_share_a_sum(trace, store)
        yield Reduction(lanes, ladder, store, groups)


def _first_thread_of_one_wave(trace: Trace, store: Access) -> list[Split]:
    """`threadIdx.x == 0` leads a whole wave where the data was spread over the wave's lanes."""
    first = any(t.symbol == "==" and t.left.role is Role.THREAD for t in store.guards)
    launches = trace.launched_as
    if first and launches and all(launch.threads == WIDE_WAVE for launch in launches):
        return [Split(Role.LANE, WIDE_WAVE, False, launches[0].block.site)]
    return (
        [s for s in store.value.marked(Split) if s.role is Role.LANE]
        if first and store.value
        else []
    )


def _lanes_that_share_a_sum(trace: Trace, store: Access) -> list[Split]:
    """Each lane of a wave has summed its stride of one row, and each then uses the total."""
    has_summed = any(
        loop.loop.accumulates and loop.end < store.time and stride.step.is_hardware_width
        for loop, stride in trace.strides
    )
    lanes = store.address.splits(Role.LANE, WIDE_WAVE) if has_summed else []
    return [lane for lane in lanes if lane.by_hardware]
