"""The algebra of lanes: what an operator makes of thread indexes, widths and masks."""

from collections.abc import Callable
from itertools import pairwise

from waveport.analysis.facts import Mix, Trace
from waveport.analysis.values import (
    LOGICAL_WARP,
    UNKNOWN,
    WIDE_WAVE,
    Role,
    Split,
    Taint,
    Value,
    Vote,
)
from waveport.cpp import integers
from waveport.cpp.syntax import Site

_COMMUTATIVE = frozenset("+*&|^")
_INDEXES = (Role.THREAD, Role.LANE)
_ORDER = (None, Role.BLOCK_SIZE, Role.COUNT, Role.WARP, Role.WARP_START, Role.LANE, Role.THREAD)
_RANKS = {role: rank for rank, role in enumerate(_ORDER)}
_SMALLEST_BLOCK_WITH_WARPS = 64


def combine(
    symbol: str, left: Value, right: Value, site: Callable[[], Site], trace: Trace
) -> Value:
    """The value of `left symbol right`, for an arithmetic or bitwise operator."""
    if left is UNKNOWN and right is UNKNOWN:
        return UNKNOWN
    taint = left.taint | right.taint
    bits = left.bits if symbol in ("<<", ">>") else _wider(left.bits, right.bits)
    plain = Value(integers.compute(symbol, left.number, right.number), bits, None, taint)
    if left.role is None and right.role is None:
        return _of_numbers(symbol, left, right, plain, site)
    if symbol in _COMMUTATIVE and _leads(right, left):
        left, right = right, left
    if left.role is Role.MASK or right.role is Role.MASK:
        return _of_mask(symbol, left, right, plain, trace)
    if left.role is Role.CAPABILITY:
        if symbol == "*" and right.number:
            return plain._replace(role=Role.CAPABILITY, scale=(left.scale or 1) * right.number)
        return plain._replace(role=Role.CAPABILITY, scale=left.scale) if symbol == "+" else plain
    if left.role is Role.BLOCK_SIZE:
        if symbol in "+-" or (symbol == "*" and right.role is Role.BLOCK_SIZE):
            return plain._replace(role=Role.BLOCK_SIZE)
        return _count(symbol, left, right, plain, site)
    if left.role in _INDEXES:
        return _of_index(symbol, left, right, plain, site, trace)
    if left.role is Role.WARP and left.split and symbol in ("*", "<<") and right.number:
        if symbol == "*" and left.split.width != right.number and right.is_hardware_width:
            trace.mixes.append(Mix(site(), left.split, right))
        scale = integers.compute(symbol, 1, right.number)
        return plain._replace(role=Role.WARP_START, split=left.split, scale=scale)
    if left.role in (Role.WARP, Role.WARP_START) and symbol == "+":
        if left.role is Role.WARP and right.role is Role.COUNT and left.split:
            trace.warp_offsets.append(Mix(site(), left.split, right))
        return plain._replace(role=left.role, split=left.split, scale=left.scale)
    if left.role is Role.COUNT and symbol == "*" and right.number is None:
        return plain._replace(role=Role.COUNT, split=left.split)
    return plain


def _wider(left: int | None, right: int | None) -> int | None:
    return max(left, right, 32) if left and right else 64 if 64 in (left, right) else None


def _leads(value: Value, other: Value) -> bool:
    """Which operand decides the result's role."""
    return _RANKS.get(value.role, len(_RANKS)) > _RANKS.get(other.role, len(_RANKS))


def _of_numbers(
    symbol: str, left: Value, right: Value, plain: Value, site: Callable[[], Site]
) -> Value:
    if left.options or right.options:
        results = [
            integers.compute(symbol, first, second)
            for first in left.options or (left.number,)
            for second in right.options or (right.number,)
        ]
        known = tuple(result for result in results if result is not None)
        single = not (left.options and right.options)
        origin = (left if left.options else right).origin
        return plain._replace(options=known, origin=origin) if single else plain
    if left.number and left.number >= _SMALLEST_BLOCK_WITH_WARPS and not left.follows_hardware:
        return _count(symbol, left, right, plain, site)
    factor = left if right.number is None else right
    if symbol == "*" and plain.number is None and factor.number == LOGICAL_WARP:
        return plain._replace(taint=plain.taint | {Taint.TIMES_32}, scale=LOGICAL_WARP)
    if plain.number is not None and (left.origin or right.origin):
        return plain._replace(origin=left.origin or right.origin)
    return plain


def _width(symbol: str, operand: Value) -> int | None:
    number = operand.number
    if number is None or not 0 < number <= WIDE_WAVE:
        return None
    width = {"/": number, "%": number, "&": number + 1, ">>": 1 << number}.get(symbol)
    return width if width in (LOGICAL_WARP, WIDE_WAVE) else None


def _split(
    role: Role, width: int, by: Value, plain: Value, site: Site, total: int | None = None
) -> Value:
    split = Split(role, width, by.follows_hardware, site, by.origin, total)
    return plain._replace(role=role, split=split, taint=plain.taint | {split}, origin=by.origin)


def _count(symbol: str, threads: Value, by: Value, plain: Value, site: Callable[[], Site]) -> Value:
    width = _width(symbol, by) if symbol in ("/", ">>") else None
    return _split(Role.COUNT, width, by, plain, site(), threads.number) if width else plain


def _of_index(
    symbol: str, index: Value, other: Value, plain: Value, site: Callable[[], Site], trace: Trace
) -> Value:
    if symbol in "+-":
        if other.role in _INDEXES:
            return plain
        lane = index.split
        if symbol == "+" and not lane and _is_bank_padding(index, other, trace):
            assert other.split
            trace.splits.pop(other.split, None)
            return plain._replace(taint=plain.taint - {other.split})
        if lane and other.role is Role.WARP_START and other.scale == LOGICAL_WARP:
            widths = {lane.width, other.split.width if other.split else LOGICAL_WARP}
            if WIDE_WAVE in widths:
                trace.mixes.append(Mix(site(), lane, other))
        if lane and lane.by_hardware and index.is_a(Role.LANE, WIDE_WAVE) and _steps_by_32(other):
            trace.mixes.append(Mix(site(), lane, other))
        whole_index = other.role is Role.WARP_START
        offset = integers.compute(symbol, index.scale or 0, other.number)
        return plain._replace(role=Role.THREAD, split=None if whole_index else lane, scale=offset)
    width = _width(symbol, other)
    selects_half = symbol in "&^" and other.number in (LOGICAL_WARP, ~31)
    if selects_half or (width == LOGICAL_WARP and index.is_a(Role.LANE, WIDE_WAVE)):
        trace.handles_halves = True
    if width is None:
        return plain
    role = Role.LANE if symbol in "%&" else Role.WARP
    value = _split(role, width, other, plain, site())
    assert value.split
    trace.splits[value.split] = None
    # A warp's index is the same in all its lanes.
    return value if role is Role.LANE else value._replace(taint=value.taint - {Taint.PER_THREAD})


def _steps_by_32(offset: Value) -> bool:
    """`k * 32`. A block's number is no such `k`, as its block may have only 32 threads."""
    if offset.options:
        return {after - before for before, after in pairwise(offset.options)} == {LOGICAL_WARP}
    is_product = offset.role is None and offset.scale == LOGICAL_WARP
    return is_product and offset.taint == {Taint.TIMES_32}


def _is_bank_padding(index: Value, other: Value, trace: Trace) -> bool:
    """`i + i / 32` skips a slot after every 32, and forms no groups."""
    unnamed = other.split not in trace.split_names
    return index.role is Role.THREAD and other.is_a(Role.WARP, LOGICAL_WARP) and unnamed


def _shifts_by_own_lane(symbol: str, distance: Value) -> bool:
    by_lane = any(lane.by_hardware for lane in distance.splits(Role.LANE, WIDE_WAVE))
    return by_lane and (symbol == "<<" or (symbol == ">>" and distance.role is Role.LANE))


def _of_mask(symbol: str, left: Value, right: Value, plain: Value, trace: Trace) -> Value:
    if left.role is not Role.MASK:
        trace.masks_escape = True
        return plain
    if symbol == "&" and right.number == 1:  # one lane's bit
        return plain
    if _shifts_by_own_lane(symbol, right):  # for a rank, not to choose a half
        trace.masks_escape = True
        return plain._replace(role=Role.MASK)
    if symbol == ">>" and left.bits == 64:
        votes = left.marked(Vote)
        trace.halved_masks.update(vote.site for vote in votes)
        return plain._replace(taint=plain.taint.difference(votes))
    bitwise = symbol in "&|^"
    if (bitwise and right.role is Role.MASK) or (symbol == "-" and right.number == 1):
        return plain._replace(role=Role.MASK)
    trace.masks_escape = True
    if symbol == "&" and Taint.PER_THREAD not in right.taint and not right.marked(Split):
        return plain._replace(role=Role.MASK)
    # A mask that differs from thread to thread selects the thread's own group.
    return plain._replace(taint=plain.taint.difference(left.marked(Vote)))
