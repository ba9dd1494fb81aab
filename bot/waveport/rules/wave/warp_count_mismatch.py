from collections.abc import Iterator
from dataclasses import replace

from waveport.analysis.events import Access, Launch, Operation, Test
from waveport.analysis.terms import Formula, Symbol, affine
from waveport.analysis.threads import Thread, blocks_of
from waveport.analysis.trace import Trace
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP, WIDE_WAVE, Memory, Role, Split, Taint, Value
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Place, Report, changed, quote, rule

PARTIALS = changed(
    """
    __global__ void block_sum(const float* x, float* out) {
      __shared__ float part[256 / 32];
      if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = x[threadIdx.x];
      __syncthreads();
      float sum = 0;
      for (int w = 0; w < 256 / 32; ++w) sum += part[w];
      *out = sum;
    }
    """,
    "w < 256 / 32",
    "w < 256 / warpSize",
)
QUIET = (
    """
    __global__ void block_sum(const float* x, float* out) {
      __shared__ float part[1024 / 32];
      if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = x[threadIdx.x];
      __syncthreads();
      if (threadIdx.x < blockDim.x / warpSize) out[threadIdx.x] = part[threadIdx.x];
    }
    """,
)


@rule(
    "warp-count-mismatch",
    Severity.CRITICAL,
    Effect.WRONG_RESULT,
    PARTIALS,
    quiet=QUIET,
    assumes=Assumption.WARP_OF_32,
    emulation_shows=True,
)
def warp_count_mismatch(unit: Unit) -> Iterator[Report]:
    """Warps are numbered by one width and counted by another.

    A block has half as many waves of 64 as it has warps of 32. Code that numbers them with
    `warpSize` and counts them with 32 reads slots that no wave wrote, or leaves rows out. An array
    that is merely large enough for either count is fine.
    """
    for trace in unit.device_traces:
        for at, warp, count in _pairs(trace):
            differ = warp.width != count.width and (warp.by_hardware or count.by_hardware)
            if differ and not trace.handles_halves:
                effect = "only half of them exist" if warp.by_hardware else "half are left out"
                yield Report(
                    at,
                    f"Wrong result on {unit.target.card}: warps are counted by another width",
                    f"{quote(warp.site)} numbers groups of {warp.width} there, but "
                    f"{quote(count.site)} allows for groups of {count.width}, so {effect}.",
                    "Count the warps with the same width that numbers them.",
                    causes=[
                        (count.site, f"counts groups of {count.width}"),
                        (warp.site, f"numbers groups of {warp.width}"),
                    ],
                )


def _pairs(trace: Trace) -> Iterator[tuple[Place, Split, Split]]:
    """Each place where a warp's number meets a count of warps."""
    writers: dict[Memory, Split | None] = {}
    for access in trace.array_accesses:
        # An array that every thread has cleared first has no unwritten slot.
        role = access.indexes[0].role if access.writes else None
        if role in (Role.WARP, Role.THREAD, Role.LANE):
            writers.setdefault(
                access.memory, access.indexes[0].split if role is Role.WARP else None
            )
    for access in trace.array_accesses:
        warp = writers.get(access.memory)
        if warp and not access.writes and access.indexes[0].role is not Role.WARP:
            index = access.indexes[0]
            limits = [t.right for t in access.guards if t.symbol == "<" and _same(t.left, index)]
            if counts := _only_counts([index, *limits]):
                yield access.site, warp, counts[0]
            elif warp.by_hardware and _is_for_warps_of_32(trace, len(index.steps)):
                for bound in (test for test in access.guards if test.left.term == index.term):
                    yield access.site, warp, Split(Role.COUNT, 32, False, bound.site)
    yield from _cleared_by_warp(trace)
    for _, stride in trace.strides:
        start, step = stride.start, stride.step
        if start.role is Role.WARP and start.split and step.role is Role.COUNT and step.split:
            yield stride.site, start.split, step.split
    for each in trace.all(Operation):  # `block * warps + warp`
        own, other = each.left.value, each.right.value
        if each.symbol == "+" and (own.role, other.role) == (Role.WARP, Role.COUNT):
            assert own.split and other.split
            yield each.site, own.split, other.split
        elif each.symbol == "+" and own.split and own.is_a(Role.WARP, WIDE_WAVE):
            rows_a_block = affine(other.term or 0).get(Symbol("blockIdx.x"), 0)
            if own.split.by_hardware and _is_for_warps_of_32(trace, rows_a_block):
                yield each.site, own.split, Split(Role.COUNT, 32, False, each.right.site)
    # A grid sized by `threads / 32` rows a block or by `rows * 32` threads,
    # for a kernel that gives each wave a row.
    rows = [
        split
        for store in trace.stores
        for split in store.address.marked(Split)
        if split.role is Role.WARP and split.by_hardware and Taint.PER_BLOCK in store.address.taint
    ]
    for launch in trace.launched_as if rows else ():
        counts = _only_counts([launch.grid.value])
        if not counts and _leaves_rows_out(trace, launch):
            yield launch.grid.site, rows[0], Split(Role.COUNT, 32, False, launch.grid.site)
        is_of_block = counts and counts[0].total == (launch.threads or launch.block_shape[0].term)
        if is_of_block and not _only_counts([launch.block.value]):
            yield launch.grid.site, rows[0], counts[0]
        elif Taint.TIMES_32 in launch.grid.value.taint and not launch.grid.value.follows_hardware:
            yield launch.grid.site, rows[0], Split(Role.COUNT, 32, False, launch.grid.site)


def _leaves_rows_out(trace: Trace, launch: Launch) -> bool:
    """The grid is `rows / 4` for four warps, and each block's two waves take two of `rows`."""
    grid, kernel = launch.grid.value.parts[0].term, trace.function
    if not (isinstance(grid, Formula) and kernel and launch.threads) or "gridDim" in kernel.words:
        return False
    warps = launch.threads // LOGICAL_WARP
    if grid.operands[1:] != (warps,) or grid.symbol in "+-*":
        return False
    sizes = {
        Symbol(parameter.name)
        for parameter, given in zip(kernel.parameters, launch.arguments, strict=False)
        if given.value.term in affine(grid.operands[0])
    }
    blocks = [each for each in blocks_of(trace) if each.launch is launch]
    seconds = [replace(each, arguments={**each.arguments, "blockIdx.x": 1}) for each in blocks]
    return any(
        Thread(second, 0).number(test.left.term) == warps // 2
        for test in trace.all(Test)
        if test.left.is_a(Role.WARP, WIDE_WAVE) and test.right.term in sizes
        for second in seconds
    )


def _is_for_warps_of_32(trace: Trace, count: int) -> bool:
    sizes = {launch.threads for launch in trace.launched_as}
    return count > 1 and sizes == {count * LOGICAL_WARP}


def _cleared_by_warp(trace: Trace) -> Iterator[tuple[Place, Split, Split]]:
    """Each warp of a full block clears one of 32 rows, and then the data chooses the row."""
    for use in trace.array_accesses:
        array, row = use.memory, use.indexes[0]
        if array.type.extents[:1] != (32,) or not array.site or not _comes_from_data(row):
            continue
        fills = [each for each in trace.stores if each.memory is array and each.time < use.time]
        warps = [each.indexes[0].split for each in fills if each.indexes and _clears_its_row(each)]
        if fills and len(warps) == len(fills) and warps[0] and use.kind != "write":
            yield fills[0].site, warps[0], Split(Role.COUNT, 32, False, array.site)


def _comes_from_data(index: Value) -> bool:
    term = index.term
    while isinstance(term, Formula) and term.symbol in ("/", ">>"):
        term = term.operands[0]
    return isinstance(term, Formula) and term.symbol == "[]"


def _clears_its_row(store: Access) -> bool:
    is_constant = store.value is not None and store.value.number is not None
    return is_constant and store.indexes[0].is_a(Role.WARP, 64)


def _same(tested: Value, index: Value) -> bool:
    return tested.role in (Role.THREAD, Role.LANE) and index.role in (Role.THREAD, Role.LANE)


def _only_counts(values: list[Value]) -> list[Split]:
    """The counts of warps behind `values`, if they agree on a width."""
    counts = [s for value in values for s in value.marked(Split) if s.role is Role.COUNT]
    return counts if len({count.width for count in counts}) == 1 else []
