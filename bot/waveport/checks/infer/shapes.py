"""Guesses the grid and the block of a kernel that nothing launches, from its indexes and guards."""

from waveport.analysis.events import Access, Event, Test
from waveport.analysis.terms import Counter, Formula, Symbol, Term, affine
from waveport.analysis.values import Value
from waveport.checks.infer.arguments import Arguments
from waveport.checks.infer.instances import BLOCK
from waveport.checks.infer.symbolic import constant_behind, parts_of, quotient_up
from waveport.cpp.overloads import Callee
from waveport.vendors.vocabulary import names_block_size

_BLOCKS, _LARGEST_BLOCK = 8, 1024


def guessed_shape(
    kernel: Callee, events: list[Event], arguments: Arguments, row: Term
) -> tuple[list[Term], list[Term]]:
    """`row` is the block's first size, unless the kernel states one."""
    accesses = [event for event in events if isinstance(event, Access)]
    tests = [test for access in accesses for test in access.guards]
    terms = [*(each.address.term for each in accesses), *(test.left.term for test in tests)]
    parts = dict.fromkeys(
        inner for term in terms for part in parts_of(term) for inner in parts_of(_first_value(part))
    )

    def axes(name: str) -> str:
        return next((each for each in ("xyz", "xy") if Symbol(f"{name}.{each[-1]}") in parts), "x")

    usual: dict[str, list[Term]] = {
        "x": [_stated_block(kernel) or row],
        "xy": [16, 16] if row == BLOCK else [row, 4],
        "xyz": [8, 8, 4],
    }
    along = axes("threadIdx")
    threads = {
        axis: _tile(list(parts), axis) or size
        for axis, size in zip(along, usual[along], strict=True)
    }
    grid = [
        _blocks_along(axis, threads.get(axis, 1), tests, arguments)
        if Symbol(f"blockIdx.{axis}") in parts
        else 1
        for axis in axes("blockIdx")
    ]
    return grid, list(threads.values())


def _first_value(term: Term | None) -> Term | None:
    """A loop's counter stands for its start."""
    if isinstance(term, Symbol) and isinstance(term.identity, Counter):
        return term.identity.start
    return term


def _stated_block(kernel: Callee) -> Term | None:
    """A template's parameter or a constant that is named as a block's size."""
    scope = kernel.scope
    for name in sorted(filter(names_block_size, kernel.function.words)):
        is_defined = name in scope.bound or scope.symbols.defines(name)
        value = scope.argument(name, is_type=False) if is_defined else None
        if isinstance(value, Value) and 0 < (value.number or 0) <= _LARGEST_BLOCK:
            return value.number if name in scope.bound else value.term
    return None


def _tile(parts: list[Term], axis: str) -> Term | None:
    """The 16 of `blockIdx.x * 16 + threadIdx.x`."""
    for part in parts:
        product = _beside(part, "+", Symbol(f"threadIdx.{axis}"))
        factor = _beside(product, "*", Symbol(f"blockIdx.{axis}"))
        if isinstance(factor, int) or (factor and constant_behind(factor)):
            return factor
    return None


def _beside(term: Term | None, symbol: str, operand: Term) -> Term | None:
    """The other operand."""
    if isinstance(term, Formula) and term.symbol == symbol and operand in term.operands:
        return term.operands[term.operands[0] == operand]
    return None


def _blocks_along(axis: str, threads: Term, tests: list[Test], arguments: Arguments) -> Term:
    """Enough for the size that the kernel holds its position below; else a few."""
    block, thread = Symbol(f"blockIdx.{axis}"), Symbol(f"threadIdx.{axis}")
    for test in tests:
        position, limit = _first_value(test.left.term), test.right.term
        names = {part.name for part in parts_of(limit) if isinstance(part, Symbol)}
        is_a_size = test.symbol == "<" and names and names <= arguments.values.keys()
        if is_a_size and position and limit and block in parts_of(position):
            return quotient_up(limit, threads) if affine(position).get(thread) else limit
    return arguments.in_case(None, "blocks" if axis == "x" else f"blocks_{axis}", _BLOCKS)
