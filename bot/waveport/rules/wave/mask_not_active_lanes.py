from collections.abc import Iterator
from itertools import islice

from waveport.analysis.events import Call
from waveport.analysis.lanes import is_for_32_lanes
from waveport.analysis.threads import Block, blocks_of
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import Value, Vote
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import COLLECTIVES

HALF_A_WAVE = changed(
    """
    __global__ void swap_pairs(float* x) {
      x[threadIdx.x] = __shfl_xor_sync(~0ull, x[threadIdx.x], 1);
    }
    void run(float* x) { swap_pairs<<<1, 32>>>(x); }
    """,
    "~0ull",
    "__activemask()",
)
QUIET = (
    HALF_A_WAVE.fires.replace("1, 32", "1, 128"),
    HALF_A_WAVE.fires.replace("~0ull", "0xffffffffull"),
    HALF_A_WAVE.fires.replace("1, 32", "1, threads()"),
)


@rule(
    "mask-not-active-lanes",
    Severity.HIGH,
    Effect.RUN_TIME_FAILURE,
    HALF_A_WAVE,
    quiet=QUIET,
    emulation_shows=True,
)
def mask_not_active_lanes(unit: Unit) -> Iterator[Report]:
    """A `*_sync` intrinsic's mask differs from the lanes that make the call.

    NVIDIA ignores named lanes that do not exist or have left. Unless `NDEBUG` is set, HIP asserts
    that the mask equals the active lanes. A full mask of 64 therefore traps in a block of 32
    threads, and under a test such as `threadIdx.x < 32`.
    """
    lanes = unit.target.wavefront
    for trace in unit.device_traces:
        calls = [call for call in trace.all(Call) if call.name in COLLECTIVES and call.mask]
        for call in calls:
            assert call.mask
            mask = call.mask.value
            if mask.bits != 64 or mask.marked(Vote) or is_for_32_lanes(call.guards):
                continue
            unit.deadline.check()
            blocks = blocks_of(trace) or [_assumed_block(unit, trace)]
            mismatches = (
                each for block in blocks for each in _mismatches(call, mask, block, lanes)
            )
            for block, named, active in islice(mismatches, 1):
                launch, name = block.launch, mask.origin.code if mask.origin else ""
                sized = launch.block.site if launch else None
                is_known = launch or block.size < lanes
                where = f"in a block of {block.size} threads " if is_known else ""
                is_as_many = active.bit_count() == named.bit_count()
                yield Report(
                    call.mask.site,
                    f"Traps on {unit.target.card}: this mask differs from the active lanes",
                    f"{quote(call.mask.site)} names {named.bit_count()} lanes, but {where}a wave "
                    f"makes this call with {'others' if is_as_many else active.bit_count()}. "
                    f"Unless `NDEBUG` is set, `{call.name}` asserts that the two are equal.",
                    "On HIP, pass `__activemask()`, or use the form without a mask.",
                    key=name if name.isidentifier() else None,
                    causes=[(mask.origin, "the mask"), (sized, "the block")],
                    excuse="This build sets it." if "NDEBUG" in unit.symbols.macros else "",
                )


def _assumed_block(unit: Unit, trace: Trace) -> Block:
    """The largest that the kernel allows. Whatever it lacks, a smaller block lacks too."""
    for bound, _ in unit.launch_bounds(trace.function)[:1] if trace.function else ():
        if bound.number and 0 < bound.number < unit.target.wavefront:
            return Block((bound.number, 1, 1))
    return Block()


def _mismatches(
    call: Call, mask: Value, block: Block, lanes: int
) -> Iterator[tuple[Block, int, int]]:
    """The lanes that a mask names, and those that may be active, where the two surely differ."""
    for number in dict.fromkeys((0, (block.size - 1) // lanes)):
        wave = block.wave(number, lanes)
        answers = [thread.passes(call.guards) for thread in wave]
        callers = [thread for thread, may in zip(wave, answers, strict=True) if may is not False]
        masks = [thread.number(mask.term) for thread in callers]
        if None in masks:
            continue
        named = [(each or 0) % (1 << lanes) for each in masks]
        possible = sum(1 << thread.index % lanes for thread in callers)
        for own in dict.fromkeys(named):
            pairs = zip(callers, named, strict=True)
            alike = sum(1 << thread.index % lanes for thread, theirs in pairs if theirs == own)
            # That a mask of 32 lanes names too few is sync-mask-32bit's to report.
            is_sure = block.launch and None not in answers and own != 0xFFFFFFFF
            if own & ~possible or (is_sure and own != alike):
                yield block, own, alike
