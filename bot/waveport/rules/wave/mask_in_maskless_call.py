from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.analysis.values import Vote
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import SHUFFLES

_ALL_LANES = (-1, 2**32 - 1, 2**64 - 1)
_IN_A_MACRO = "On AMD, have the macro drop the mask: NVIDIA's form still needs it."

RENAMED = changed(
    """
    __device__ int neighbour(int v) {
    #ifdef __HIPCC__
      return __shfl_xor(0xffffffff, v, 1);
    #else
      return __shfl_xor_sync(0xffffffff, v, 1);
    #endif
    }
    """,
    "__shfl_xor(0xffffffff, ",
    "__shfl_xor(",
)
QUIET = ("__device__ unsigned spread(unsigned mask) { return __shfl(mask, 0, 16); }",)


@rule(
    "mask-in-maskless-call",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    RENAMED,
    quiet=QUIET,
    assumes=Assumption.MASK_ARGUMENT,
    compiler_says="no matching function",
    emulation_shows=True,
)
def mask_in_maskless_call(unit: Unit) -> Iterator[Report]:
    """A `*_sync` call lost its suffix and kept its mask.

    `__shfl_down(0xffffffff, v, 16)` builds without a warning: the mask is what gets shuffled, `v`
    is the distance and 16 the width. With four arguments, or in a vote, it does not build.
    """
    for trace in unit.device_traces:
        for call in trace.all(Call):
            if not _keeps_mask(call) or not unit.owns(call.site):
                continue
            mask, data = call.arguments[:2]
            builds = call.name in SHUFFLES and len(call.arguments) == 3
            removal = mask.site.span._replace(end=data.site.span.start).replaced_by("")
            macro = call.site.macro_body
            is_written_so = call.name_site.macro_body is None
            only_amd = unit.is_hip or unit.symbols.chosen_per_vendor(call.site.span)
            safe = call.site.is_plain and is_written_so and only_amd and _is_mask(call)
            yield Report(
                macro if macro and macro.file is unit.file else call.site,
                f"{'Wrong result on' if builds else 'Does not build for'} {unit.target.card}: "
                f"`{call.name}` takes no mask",
                f"{quote(mask.site)} is taken for the value, and {quote(data.site)} for the lane."
                if builds
                else f"With {quote(mask.site)} in front, this call has one argument too many.",
                "Remove the first argument." if is_written_so else _IN_A_MACRO,
                key=call.name if macro else None,
                causes=[(call.site.span, "used here")],
                fix=[removal] if safe else (),
                effect=None if builds else Effect.BUILD_ERROR,
            )


def _keeps_mask(call: Call) -> bool:
    if call.name in ("__ballot", "__any", "__all"):
        return len(call.arguments) == 2
    if call.name not in SHUFFLES or call.mask or len(call.arguments) < 3:
        return False
    return len(call.arguments) == 4 or _starts_with_all_lanes(call)


def _is_mask(call: Call) -> bool:
    """With too many arguments, the spare one need not be the first."""
    return (
        _starts_with_all_lanes(call) or "mask" in ir.name_of(call.arguments[0].expression).lower()
    )


def _starts_with_all_lanes(call: Call) -> bool:
    first = call.arguments[0].value
    active = [vote.name for vote in first.marked(Vote)] == ["__activemask"]
    return first.number in _ALL_LANES or active
