from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.edits import may_gain_initialiser
from waveport.analysis.events import Call
from waveport.analysis.threads import GUESSES, Block, blocks_of
from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE, Unset
from waveport.findings import CompilerWarning, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import SHUFFLES, TILE_SHUFFLES

TICKET = changed(
    """
    #include <hip/hip_runtime.h>

    __global__ void take(int* next, int* out) {
      int row;
      if (threadIdx.x % warpSize == 0) row = atomicAdd(next, 1);
      out[threadIdx.x] = __shfl_sync(__activemask(), row, 0);
    }
    """,
    "int row;",
    "int row = 0;",
    path="kernel.hip",
)
QUIET = (
    TICKET.fires.replace("__shfl_sync(__activemask(), ", "__shfl("),
    TICKET.fires.replace("1);", "1);\n  else row = 0;"),
    TICKET.fires.replace("threadIdx.x % warpSize == 0", "next"),
)


@rule(
    "unset-shuffle-value",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    TICKET,
    quiet=QUIET,
    compiler_warns=CompilerWarning.UNSET_SHUFFLE,
)
def unset_shuffle_value(unit: Unit) -> Iterator[Report]:
    """A variable that only some lanes have set goes to a `*_sync` shuffle, or to a tile's.

    Passing an unset value is undefined, so clang may assume that every lane took the branch that
    sets it, and delete the test. HIP marks only the plain `__shfl*` as tolerating such a value.
    """
    for trace in unit.device_traces:
        for call in trace.all(Call):
            unset = call.operands[0].value.unset if call.operands else None
            if not unset or not _needs_a_value(call) or unset.declaration.file is not unit.file:
                continue
            blocks = blocks_of(trace) or [Block()]
            if any(_is_partly_set(unit, unset, call, block) for block in blocks):
                data, name = call.operands[0], unset.declaration.code.lstrip("* ")
                of_type = data.value.type  # PyTorch turns off the conversions to half
                takes_0 = of_type.integer_bits or of_type.name in ("float", "double")
                is_number = takes_0 and isinstance(data.expression, ir.Read)
                is_safe = is_number and name == ir.name_of(data.expression)
                yield Report(
                    call.site,
                    f"Wrong result on {unit.target.card}: some lanes shuffle `{name}` unset",
                    f"Only some lanes set `{name}` before {quote(call.name_site)} takes it. That "
                    "is undefined, so clang may drop the test and have every lane set it.",
                    f"Give `{name}` a first value.",
                    causes=[(unset.declaration, "declared without a value")],
                    fix=[unset.declaration.followed_by(" = 0")]
                    if is_safe and may_gain_initialiser(call, name)
                    else (),
                )


def _needs_a_value(call: Call) -> bool:
    if call.owner:
        return call.name in TILE_SHUFFLES and not call.owner.type.definition
    return call.name in SHUFFLES and call.mask is not None


def _is_partly_set(unit: Unit, unset: Unset, call: Call, block: Block) -> bool:
    """Whether, of the lanes that make the call, some have set the variable and some have not."""
    for guess in GUESSES:
        unit.deadline.check()
        callers = (t for t in block.wave(0, WIDE_WAVE, guess) if t.passes(call.guards))
        paths = [{thread.passes(path) for path in unset.paths} for thread in callers]
        if {False} in paths and any(True in each for each in paths):
            return True
    return False
