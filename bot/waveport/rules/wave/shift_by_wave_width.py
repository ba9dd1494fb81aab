from collections.abc import Iterator

from waveport.analysis.events import Operation
from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

EVERYONE = changed(
    """
    __device__ bool everyone(bool p) { return __ballot(p) == (1ull << warpSize) - 1; }
    """,
    "(1ull << warpSize) - 1",
    "~0ull >> (64 - warpSize)",
)
QUIET = (
    "__device__ auto all() { return warpSize == 64 ? ~0ull : (1ull << warpSize) - 1; }",
    "__device__ auto lower_half() { return (1ull << warpSize / 2) - 1; }",
)


@rule(
    "shift-by-wave-width",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    EVERYONE,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
)
def shift_by_wave_width(unit: Unit) -> Iterator[Report]:
    """A mask of all lanes is made by a shift as wide as its type.

    `(1ull << width) - 1` is right for 32 lanes. For 64 the shift is undefined, and the compiler
    may drop the code that uses it.
    """
    for trace in unit.device_traces:
        for each in trace.all(Operation):
            one, by = each.left.value, each.right.value
            is_by_the_wave = each.symbol == "<<" and by.number == WIDE_WAVE and by.follows_hardware
            if is_by_the_wave and one.number == 1 and one.bits:
                width = quote(each.right.site)
                yield Report(
                    each.site,
                    f"Undefined on {unit.target.card}: this shifts by 64 bits",
                    f"{width} is 64 there, and {quote(each.left.site)} has only {one.bits} bits.",
                    "For a mask of `n` lanes, write `~0ull >> (64 - n)`.",
                    causes=[(by.origin, "64 on AMD")],
                )
