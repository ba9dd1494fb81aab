from collections.abc import Iterator
from dataclasses import replace

from waveport.analysis.edits import is_one_operand, is_used_by_element
from waveport.analysis.events import Access, Allocation, Test
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import Role, Taint
from waveport.findings import Edit, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_BANK_ROW_BYTES = 128
_STATIC_LIMIT = 48 * 1024  # NVIDIA's, which is the lower one

TRANSPOSE = changed(
    """
    __global__ void transpose(const float* in, float* out) {
      __shared__ float tile[32][32];
      tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
      __syncthreads();
      out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
    }
    """,
    "[32][32]",
    "[32][32 + 1]",
)
QUIET = (
    """
    __global__ void swizzled(float* out) {
      __shared__ float tile[32][32];
      out[threadIdx.x] = tile[threadIdx.x][threadIdx.x ^ threadIdx.y];
    }
    """,
)


@rule("lds-bank-conflict", Severity.MEDIUM, Effect.SLOW, TRANSPOSE, quiet=QUIET)
def lds_bank_conflict(unit: Unit) -> Iterator[Report]:
    """Neighbouring lanes walk down a column of a shared array, and all hit one bank.

    It happens when a row is a multiple of 128 bytes and `threadIdx.x` selects the row. The cost is
    not new on AMD: NVIDIA's shared memory has the same 32 banks.
    """
    for trace in unit.device_traces:
        for access in trace.array_accesses:
            array = access.memory
            if (
                len(array.type.extents) < 2
                or not _walks_a_column(access)
                or not unit.owns(access.site)
            ):
                continue
            row = (replace(array.type, extents=()).bytes or 0) * (array.type.extents[-1] or 0)
            if row and not row % _BANK_ROW_BYTES:
                yield Report(
                    access.site,
                    "Slow shared-memory access: every lane hits the same bank",
                    f"A row of `{array.name}` is {row} bytes, and in {quote(access.site)} "
                    "neighbouring lanes take neighbouring rows, so they are served one at a time.",
                    "Pad each row by one element.",
                    causes=[(array.site, f"rows of {row} bytes")],
                    fix=_pad(trace, access),
                )


def _walks_a_column(access: Access) -> bool:
    if len(access.indexes) != len(access.memory.type.extents):
        return False
    row, column = access.indexes[-2:]
    few_lanes = any(map(_lets_few_lanes_in, access.guards))
    by_lane = row.role in (Role.THREAD, Role.LANE)
    return by_lane and Taint.PER_THREAD not in column.taint and not few_lanes


def _lets_few_lanes_in(test: Test) -> bool:
    if test.left.role not in (Role.THREAD, Role.LANE):
        return False
    # `lane < rows` picks some lanes; `i < n` is the usual bounds check.
    few = test.left.role is Role.LANE if test.right.number is None else test.right.number < 16
    return test.symbol == "==" or (test.symbol == "<" and few)


def _pad(trace: Trace, access: Access) -> list[Edit]:
    """Safe where the array is only ever used one element at a time, and still fits."""
    array, extent = access.memory, access.memory.last_extent
    sizes = [other.bytes for other in trace.all(Allocation)]
    fits = None not in sizes and 1.1 * sum(filter(None, sizes)) < _STATIC_LIMIT
    if not (extent and extent.is_plain and fits and is_used_by_element(trace, array)):
        return []
    return [extent.span.followed_by(" + 1")] if is_one_operand(extent.span, access) else []
