from collections.abc import Iterator
from typing import NamedTuple

from waveport.analysis.events import Call, Event, Guards, Operation, Test
from waveport.analysis.threads import Block, Thread, blocks_of
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Role, Split, Value
from waveport.cpp.syntax import Site
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import COLLECTIVES

_HINT = "Round the count up, or launch a multiple of the wave's width."

ONE_WARP = changed(
    """
    __global__ void clear_rows(float* x, int rows) {
      const int warps = blockDim.x / warpSize;
      for (int r = threadIdx.x / warpSize; r < rows; r += warps) x[r] = 0;
    }
    void run(float* x, int rows) { clear_rows<<<1, rows < 2 ? 32 : 256>>>(x, rows); }
    """,
    "blockDim.x / warpSize",
    "(blockDim.x + warpSize - 1) / warpSize",
)
QUIET = (
    ONE_WARP.fires.replace("? 32", "? 64"),
    ONE_WARP.fires.replace("blockDim.x / warpSize", "max(1, blockDim.x / warpSize)"),
)


@rule(
    "block-below-wave",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    ONE_WARP,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def block_below_wave(unit: Unit) -> Iterator[Report]:
    """A kernel counts its warps as `blockDim.x / WIDTH`, and is launched with less than one wave.

    A block of 32 threads is one warp on NVIDIA. With 64 lanes the count is 0, and for 96 threads it
    leaves out the half-filled wave.
    """
    card = unit.target.card
    for trace in unit.device_traces:
        odd = [block for block in blocks_of(trace) if _ends_in_half_a_wave(block)]
        for count in _counts_of_waves(trace) if odd else ():
            unit.deadline.check()
            for block in odd:
                thread, launch = Thread(block, 0), block.launch
                size = thread.number(count.split.total)
                is_block = size in (block.shape[0], block.size)
                is_odd = size and is_block and size % WIDE_WAVE == LOGICAL_WARP
                if launch and size and is_odd and thread.passes(count.guards) is not False:
                    yield Report(
                        count.site,
                        f"Wrong result on {card}: a block of {size} is no whole wave",
                        f"`{launch.kernel}` can be launched with {size} threads. With 64 lanes "
                        f"{quote(count.split.site)} is then {size // WIDE_WAVE}, so 32 threads "
                        "belong to no counted warp.",
                        _HINT,
                        causes=[
                            (count.split.site, "rounds down"),
                            (launch.block.site, f"{size} threads"),
                            (launch.block_shape[0].origin, "sized here"),
                        ],
                    )
                    break
    for launch in unit.launches:
        shared = launch.shared_bytes
        if shared and shared.value.number == 0 and shared.value.splits(Role.COUNT, WIDE_WAVE):
            yield Report(
                shared.site,
                f"Out of bounds on {card}: a block of 32 gets no shared memory",
                f"With 64 lanes {quote(shared.site)} is 0, where NVIDIA has a slot for one warp.",
                _HINT,
            )


class _Count(NamedTuple):
    split: Split
    site: Site
    guards: Guards


def _ends_in_half_a_wave(block: Block) -> bool:
    return LOGICAL_WARP in (block.shape[0] % WIDE_WAVE, block.size % WIDE_WAVE)


def _counts_of_waves(trace: Trace) -> Iterator[_Count]:
    """Each at its first use. A bare 64 is taken for the wave's width in code that shuffles."""
    uses: list[tuple[Event, Value]] = [(each, each.result) for each in trace.all(Operation)]
    uses += [
        (each, value)
        for each in trace.all(Operation)
        for value in (each.left.value, each.right.value)
    ]
    uses += [(each, value) for each in trace.all(Test) for value in (each.left, each.right)]
    shuffles = any(call.name in COLLECTIVES for call in trace.all(Call))
    seen = set()
    for event, value in uses:
        split = value.split
        if split and split not in seen and value.is_a(Role.COUNT, WIDE_WAVE):
            seen.add(split)
            if (split.by_hardware or shuffles) and not _allows_for_none(trace, split):
                yield _Count(split, event.site, event.guards)


def _allows_for_none(trace: Trace, count: Split) -> bool:
    """As `max(1, warps)` does, a path of its own for `warps <= 1`, or a look at the remainder."""
    clamped = [a.value for call in trace.all(Call) if call.name == "max" for a in call.arguments]
    tested = [test.left for test in trace.all(Test) if test.right.number is not None]
    divided = [each.left.value for each in trace.all(Operation) if each.symbol in "%&"]
    return any(v.split is count or v.term == count.total for v in clamped + tested + divided)
