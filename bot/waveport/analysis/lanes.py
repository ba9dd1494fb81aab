"""The algebra of lanes: what an operator makes of thread indexes, widths and masks."""

from collections.abc import Callable
from itertools import product

from waveport.analysis.events import Guards, Test
from waveport.analysis.terms import Formula, Symbol, Term, formula
from waveport.analysis.values import (
    FLOAT,
    INT,
    LOGICAL_WARP,
    MOST_OPTIONS,
    WIDE_WAVE,
    Exchange,
    Role,
    Split,
    Taint,
    Value,
    Vote,
)
from waveport.cpp import integers
from waveport.cpp.syntax import Site
from waveport.cpp.types import UNKNOWN_TYPE, Type, common_type
from waveport.vendors.vocabulary import names_wave_width

INDEXES = (Role.THREAD, Role.LANE)
_COMMUTATIVE = frozenset("+*&|^")
_ORDER = (None, Role.BLOCK_SIZE, Role.COUNT, Role.WARP, Role.WARP_START, Role.LANE, Role.THREAD)
_RANKS = {role: rank for rank, role in enumerate(_ORDER)}
_SMALLEST_BLOCK_WITH_WARPS = 64
_BLOCKS = Symbol("gridDim.x")

Where = Callable[[], Site]


def should_swap(symbol: str, left: Value, right: Value) -> bool:
    """Whether the right operand decides the result's role, and may stand on the left."""
    return symbol in _COMMUTATIVE and _RANKS.get(right.role, 9) > _RANKS.get(left.role, 9)


def may_be_width(value: Value) -> bool:
    return value.number in (LOGICAL_WARP, WIDE_WAVE) or bool(
        value.number and value.follows_hardware
    )


def wrapped(number: int | None, of_type: Type) -> int | None:
    """`number` as the type holds it."""
    if number is None or 0 <= number < 128 or (bits := of_type.integer_bits) is None:
        return number
    lowest = -(1 << bits - 1) if of_type.is_signed else 0
    return (number - lowest) % (1 << bits) + lowest


def combine(symbol: str, left: Value, right: Value, site: Where) -> Value:
    """The value of `left symbol right`, for an arithmetic or bitwise operator."""
    of_type = result_type(left.type, INT if symbol in ("<<", ">>") else right.type)
    number = None
    if left.number is not None and not (symbol == "/" and of_type.is_float):
        number = wrapped(integers.compute(symbol, left.number, right.number), of_type)
    term = formula(symbol, left.term, right.term) if number is None else number
    plain = Value(number, of_type, left.taint | right.taint, term)
    if symbol == ">>" and left.number == 2**32 - 1 and _counts_down_the_wave(right.term):
        return plain._replace(role=Role.MASK)
    if left.role is None and right.role is None:
        return _of_numbers(symbol, left, right, plain, site)
    if left.role is Role.MASK or right.role is Role.MASK:
        return _of_mask(symbol, left, right, plain)
    if symbol == "<<" and right.is_a(Role.LANE, WIDE_WAVE) and left.number is not None:
        return plain._replace(role=Role.MASK)
    if left.role is Role.CAPABILITY:
        if symbol == "*" and right.number:
            return plain._replace(role=Role.CAPABILITY, scale=(left.scale or 1) * right.number)
        return plain._replace(role=Role.CAPABILITY, scale=left.scale) if symbol == "+" else plain
    if left.role is Role.BLOCK_SIZE:
        spans_more = right.role is Role.BLOCK_SIZE or right.term == _BLOCKS
        if symbol in "+-" or (symbol == "*" and spans_more):
            return plain._replace(role=Role.BLOCK_SIZE)
        return _count(symbol, left, right, plain, site)
    if left.role in INDEXES:
        return _of_index(symbol, left, right, plain, site)
    if left.role is Role.WARP and symbol in ("*", "<<") and right.number:
        scale = integers.compute(symbol, 1, right.number)
        return plain._replace(role=Role.WARP_START, split=left.split, scale=scale)
    if left.role in (Role.WARP, Role.WARP_START) and symbol == "+":
        return plain._replace(role=left.role, split=left.split, scale=left.scale)
    if left.role is Role.COUNT and symbol == "*" and right.number is None:
        return plain._replace(role=Role.COUNT, split=left.split)
    return plain


def _counts_down_the_wave(term: Term | None) -> bool:
    """`31 - lane`, with a lane that reaches 63."""
    lane = term.operands[-1] if isinstance(term, Formula) and term.symbol == "-" else None
    forms = (("%", WIDE_WAVE), ("&", WIDE_WAVE - 1))
    return isinstance(lane, Formula) and (lane.symbol, *lane.operands[1:]) in forms


def result_type(left: Type, right: Type) -> Type:
    if left is right and (left is INT or left is FLOAT):
        return left
    if left.name and right.name:
        return common_type(left, right)
    known = left if left.name else right
    return known if known.integer_bits == 64 or known.is_float else UNKNOWN_TYPE


def _of_numbers(symbol: str, left: Value, right: Value, plain: Value, site: Where) -> Value:
    if left.options or right.options:
        results = [integers.compute(symbol, a, b) for a in left.numbers for b in right.numbers]
        if (left.options and right.options) or None in results or len(results) > MOST_OPTIONS:
            return plain
        varied = left if left.options else right
        options = tuple(result or 0 for result in results)
        return plain._replace(options=options, takes_all=varied.takes_all, origin=varied.origin)
    if plain.number is None and (left.examples or right.examples or symbol in "&*"):
        plain = _with_examples(symbol, left, right, plain)
    if left.number and left.number >= LOGICAL_WARP and not left.follows_hardware:
        is_half_a_wave = (
            left.number == LOGICAL_WARP and right.is_hardware_width and not plain.number
        )
        if left.number >= _SMALLEST_BLOCK_WITH_WARPS or is_half_a_wave:
            return _count(symbol, left, right, plain, site)
    factor = left if right.number is None else right
    if symbol == "*" and plain.number is None and factor.number == LOGICAL_WARP:
        return plain._replace(taint=plain.taint | {Taint.TIMES_32}, scale=LOGICAL_WARP)
    if plain.number is not None and (left.origin or right.origin):
        return plain._replace(origin=left.origin or right.origin)
    return plain


def _with_examples(symbol: str, left: Value, right: Value, plain: Value) -> Value:
    if left.examples or right.examples:
        known = left.number is not None or right.number is not None
        pairs = product(left.candidates, right.candidates) if known else ()
        results = (integers.compute(symbol, *pair) for pair in pairs)
        return plain._replace(examples=tuple(each for each in results if each is not None))
    size, by = (left, right.number) if left.number is None else (right, left.number)
    if symbol == "&" and by and by % 2**32 == 2**32 - LOGICAL_WARP:  # `& ~31`
        return plain._replace(examples=(LOGICAL_WARP,))
    if symbol == "*" and by == LOGICAL_WARP and _is_divided_by(size.term, by):
        return plain._replace(examples=(by,))
    return plain


def _is_divided_by(term: Term | None, number: int) -> bool:
    is_quotient = isinstance(term, Formula) and (term.symbol == "/" or "div" in term.symbol.lower())
    return is_quotient and isinstance(term, Formula) and term.operands[1:] == (number,)


def width_of(symbol: str, operand: Value) -> int | None:
    """The 32 of `/ 32`, `% 32`, `& 31` and `>> 5`, or the same for 64."""
    number = operand.number
    if number is None or not 0 < number <= WIDE_WAVE:
        return None
    width = {"/": number, "%": number, "&": number + 1, ">>": 1 << number}.get(symbol)
    return width if width in (LOGICAL_WARP, WIDE_WAVE) else None


def _split(
    role: Role, width: int, by: Value, plain: Value, site: Site, total: Term | None = None
) -> Value:
    split = Split(role, width, by.follows_hardware, site, by.origin, total)
    return plain._replace(role=role, split=split, taint=plain.taint | {split}, origin=by.origin)


def _count(symbol: str, threads: Value, by: Value, plain: Value, site: Where) -> Value:
    width = width_of(symbol, by) if symbol in ("/", ">>") else None
    return _split(Role.COUNT, width, by, plain, site(), threads.term) if width else plain


def _of_index(symbol: str, index: Value, other: Value, plain: Value, site: Where) -> Value:
    if symbol in "+-":
        if other.role in INDEXES:
            return plain
        if is_bank_padding(symbol, index, other):
            return plain._replace(taint=plain.taint - {other.split})
        lane = None if other.role is Role.WARP_START else index.split
        offset = integers.compute(symbol, index.scale or 0, other.number)
        return plain._replace(role=Role.THREAD, split=lane, scale=offset)
    width = width_of(symbol, other)
    if width is None:
        return plain
    if symbol in "%&":
        if width == WIDE_WAVE and index.is_a(Role.LANE, LOGICAL_WARP):
            return index
        return _split(Role.LANE, width, other, plain, site())
    same_in_all_lanes = plain._replace(taint=plain.taint - {Taint.PER_THREAD})
    return _split(Role.WARP, width, other, same_in_all_lanes, site())


def is_bank_padding(symbol: str, index: Value, other: Value) -> bool:
    """`i + i / 32` skips a slot after every 32, and forms no groups."""
    if symbol != "+" or index.role is not Role.THREAD or index.split:
        return False
    return other.is_a(Role.WARP, LOGICAL_WARP) and not (other.split and other.split.name)


def _of_mask(symbol: str, left: Value, right: Value, plain: Value) -> Value:
    if left.role is not Role.MASK or (symbol == "&" and right.number == 1):  # one lane's bit
        return plain
    by_lane = any(lane.by_hardware for lane in right.splits(Role.LANE, WIDE_WAVE))
    for_a_rank = by_lane and (symbol == "<<" or (symbol == ">>" and right.role is Role.LANE))
    of_two_masks = symbol in "&|^" and right.role is Role.MASK
    selects_alike = symbol == "&" and not right.differs_by_thread
    if for_a_rank or of_two_masks or selects_alike or (symbol == "-" and right.number == 1):
        return plain._replace(role=Role.MASK)
    # A shift, or a mask that differs from thread to thread, selects the thread's own group.
    return plain._replace(taint=plain.taint.difference(left.marked(Vote)))


def reach(value: Value) -> int | None:
    """Over how many lanes a ladder of shuffles has combined `value`: 32, 64, or None."""
    distances: set[int] = set()
    for exchange in value.marked(Exchange):
        if exchange.distances is None or exchange.of_shared:
            return None
        distances |= exchange.distances
    if not distances >= {1, 2, 4, 8, 16} or Taint.UNSEEN_SHUFFLES in value.taint:
        return None
    return WIDE_WAVE if LOGICAL_WARP in distances else LOGICAL_WARP


def _tests_the_width(test: Test) -> bool:
    is_unknown = test.left.role is None and test.left.number is None
    is_width = names_wave_width(test.name) or (test.name.isupper() and len(test.name) <= 2)
    return is_unknown and is_width


def is_for_32_lanes(tests: Guards) -> bool:
    """Whether they choose the arm of a template, or of a launcher, that is for waves of 32."""
    forms = (("==", 32), ("!=", 64), ("<", 64), ("<=", 32))
    return any((t.symbol, t.right.number) in forms and _tests_the_width(t) for t in tests)


def may_be_for_64_lanes(tests: Guards) -> bool:
    """Whether any of them holds an unknown value against a width."""
    return any(
        test.right.number in (LOGICAL_WARP, WIDE_WAVE) and not test.left.differs_by_thread
        for test in tests
        if not test.left.steps
    )


def only_low_lanes(tests: Guards) -> bool:
    """Whether the tests let no lane above 31 through."""
    for test in tests:
        symbol, left, number = test.symbol, test.left, test.right.number
        if number is None:
            continue
        first_lanes = left.role is Role.THREAD or left.is_a(Role.LANE, WIDE_WAVE)
        if first_lanes and symbol in ("<", "<=") and number + (symbol == "<=") <= 32:
            return True
        if left.is_a(Role.WARP, LOGICAL_WARP) and symbol == "==" and number == 0:
            return True
    return is_for_32_lanes(tests)
