from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.edits import may_gain_initialiser
from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.analysis.values import UNSET
from waveport.findings import CompilerWarning, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import SHUFFLES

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
            if not call.operands or not _needs_a_value(call):
                continue
            data = call.operands[0]
            declared = data.value.unset
            if declared and data.value.term is not UNSET and declared.file is unit.file:
                name = declared.code
                is_safe = name == ir.name_of(data.expression) and may_gain_initialiser(call)
                yield Report(
                    call.site,
                    f"Wrong result on {unit.target.card}: some lanes shuffle `{name}` unset",
                    f"Only some lanes set `{name}` before {quote(call.name_site)} takes it. That "
                    "is undefined, so clang may drop the test and have every lane set it.",
                    f"Give `{name}` a first value.",
                    causes=[(declared, "declared without a value")],
                    fix=[declared.followed_by(" = 0")] if is_safe else (),
                )


def _needs_a_value(call: Call) -> bool:
    if call.owner:
        return call.owner.type.name == "thread_block_tile" and f"__{call.name}" in SHUFFLES
    return call.name in SHUFFLES and call.mask is not None
