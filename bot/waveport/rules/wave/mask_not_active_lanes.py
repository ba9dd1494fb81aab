from collections.abc import Iterator

from waveport.analysis.events import Call, Guards, Launch
from waveport.analysis.terms import THREAD_X, evaluate
from waveport.analysis.unit import Unit
from waveport.cpp import integers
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
        for call in trace.all(Call):
            mask = call.mask.value if call.mask and call.name in COLLECTIVES else None
            if not (call.mask and mask and mask.number and mask.bits == 64):
                continue
            named = mask.number % (1 << lanes)
            for launch in trace.launched_as:
                if active := _other_lanes(named, call.guards, launch, lanes):
                    yield Report(
                        call.mask.site,
                        f"Traps on {unit.target.card}: this mask differs from the active lanes",
                        f"{quote(call.mask.site)} names {named.bit_count()} lanes, but in a block "
                        f"of {launch.threads} threads a wave makes this call with "
                        f"{active.bit_count()}. Unless `NDEBUG` is set, `{call.name}` asserts that "
                        "the two are equal.",
                        "On HIP, pass `__activemask()`, or use the form without a mask.",
                        key=mask.origin.code
                        if mask.origin and mask.origin.code.isidentifier()
                        else None,
                        causes=[(mask.origin, "the mask"), (launch.block.site, "the block")],
                    )
                    break


def _other_lanes(named: int, guards: Guards, launch: Launch, lanes: int) -> int | None:
    """The active lanes of a wave, where they are surely not those that are named."""
    threads, row = launch.threads, launch.block_shape[0].number
    if not threads or not row or threads > 1024:
        return None
    for first in range(0, threads, lanes):
        present = range(first, min(first + lanes, threads))
        answers = [_passes(guards, thread % row) for thread in present]
        possible = sum(1 << lane for lane, answer in enumerate(answers) if answer is not False)
        if possible and (named & ~possible or (None not in answers and named != possible)):
            # That a mask of 32 lanes names too few is sync-mask-32bit's to report.
            return None if named == 0xFFFFFFFF and not named & ~possible else possible
    return None


def _passes(guards: Guards, thread: int) -> bool | None:
    answers = [
        integers.compute(
            test.symbol, *(evaluate(v.term, {THREAD_X: thread}) for v in (test.left, test.right))
        )
        for test in guards
    ]
    return False if 0 in answers else None if None in answers else True
