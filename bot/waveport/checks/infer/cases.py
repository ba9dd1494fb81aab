"""Chooses the values of a case: sizes that are quick to emulate, and strides that fit them."""

import re
from math import prod

from waveport.analysis.events import Access
from waveport.analysis.terms import Formula, Symbol
from waveport.analysis.values import WIDE_WAVE
from waveport.checks.infer.buffers import Buffer, Reach, reach_of
from waveport.checks.infer.extents import Case, Extents
from waveport.checks.infer.plans import Plan
from waveport.checks.infer.symbolic import parts_of

_ONLY_SIZE, _EACH_SIZE = 1024, 128
_MOST_ELEMENTS, _MOST_THREADS, _LARGEST_BLOCK = 2**16, 2**14, 1024
_STRIDE = re.compile(r"(?i)stride|pitch|^ld_?\w{0,3}$|(?:^|_)(?:nb|s[a-z]?)\d\d?$")
_ALIGNMENT = 16


def sizes_of(plan: Plan) -> list[str]:
    return [name for name, value in plan.arguments.values.items() if value is None]


def usual_case(plan: Plan, buffers: list[Buffer]) -> Case:
    """The largest sizes that are still quick. The grid's shrink first: lanes share the others."""
    lengths = [name for name in sizes_of(plan) if not _STRIDE.search(name)]
    case = _fitted(plan, _even(plan, _ONLY_SIZE if len(lengths) <= 1 else _EACH_SIZE))
    in_grid = {
        p.name
        for each in plan.launches
        for t in each.grid
        for p in parts_of(t)
        if isinstance(p, Symbol)
    }
    reach = reach_of(plan, buffers, case)
    while lengths and (excess := _excess(plan, reach, _with_strides(plan, reach, case))) > 1:
        name = max(lengths, key=lambda each: case[each] * (16 if each in in_grid else 1))
        smaller = {**case, name: case[name] // 2}
        helps = _excess(plan, reach, _with_strides(plan, reach, smaller)) < 0.9 * excess
        if helps and smaller[name] >= 2 and _unmet(plan, smaller) <= _unmet(plan, case):
            case = smaller
        else:
            lengths.remove(name)
    return _with_strides(plan, reach, case)


def case_of_size(plan: Plan, buffers: list[Buffer], each: int, usual: Case) -> Case | None:
    """With every size alike, or smaller. None where the launcher would not take it."""
    wanted = _fitted(plan, _even(plan, each))
    case: Case = {name: min(value, usual[name]) for name, value in wanted.items()}
    if _unmet(plan, case) > _unmet(plan, usual):
        return None
    case = _with_strides(plan, reach_of(plan, buffers, case), case)
    return None if case == usual else case


def _even(plan: Plan, each: int) -> dict[str, float]:
    return {name: each if value is None else value for name, value in plan.arguments.values.items()}


def _unmet(plan: Plan, case: Case) -> int:
    """How many of the launcher's conditions fail, and how many launches have no thread."""
    extents = Extents(case, WIDE_WAVE)
    sizes = [term for each in plan.launches[:1] for term in (*each.grid, *each.block)]
    return sum(extents.number(term) == 0 for term in (*plan.conditions, *sizes))


def _fitted(plan: Plan, case: dict[str, float]) -> dict[str, float]:
    """Changes one value at a time, to one that a failing condition suggests."""
    for _ in range(4):
        extents = Extents(case, WIDE_WAVE)
        sizes = [term for each in plan.launches[:1] for term in each.grid]
        tries = [case]
        for term in (each for each in (*plan.conditions, *sizes) if extents.number(each) == 0):
            parts = list(parts_of(term))
            numbers = {
                n
                for p in parts
                if isinstance(p, int) and 0 <= p < 2**16
                for n in (p, 2 * p, p // 2)
            }
            for name in {p.name for p in parts if isinstance(p, Symbol)} & case.keys():
                tries += [{**case, name: number} for number in sorted({*numbers, 1}, reverse=True)]
        if (best := min(tries, key=lambda each: _unmet(plan, each))) is case:
            break
        case = best
    return case


def _with_strides(plan: Plan, reach: Reach, case: Case) -> Case:
    """Each stride steps over all that the smaller ones reach, so that no two elements meet."""
    strides = [name for name in sizes_of(plan) if _STRIDE.search(name)]
    values = {**case, **dict.fromkeys(strides, 0)}
    across = _across_lanes(plan)
    for name in sorted(strides, key=lambda each: _inner_first(each, strides, across)):
        users = [
            buffer
            for buffer, lengths in reach.lengths.items()
            if any(re.search(rf"\b{name}\b", str(each)) for each in lengths)
        ]
        reached = max((reach.longest(buffer, values)[0] for buffer in users), default=case[name])
        is_innermost = reached == 1 and "nb" not in name  # ggml's count bytes
        reached *= 4 if "nb" in name else 1
        values[name] = 1 if is_innermost else reached + -reached % _ALIGNMENT
    return values


def _inner_first(name: str, strides: list[str], across: set[str]) -> tuple[bool, int]:
    return name not in across, -strides.index(name)


def _across_lanes(plan: Plan) -> set[str]:
    """The values that scale a thread's index directly: the innermost strides."""
    products = (
        part.operands
        for launch in plan.launches
        for event in launch.events
        if isinstance(event, Access)
        for part in parts_of(event.address.term)
        if isinstance(part, Formula)
        and part.symbol == "*"
        and Symbol("threadIdx.x") in part.operands
    )
    return {each.name for operands in products for each in operands if isinstance(each, Symbol)}


def _excess(plan: Plan, reach: Reach, case: Case) -> float:
    """How many times too large its blocks, its launches and its buffers are, taken together."""
    extents, blocks, threads = Extents(case, WIDE_WAVE), [1], [1]
    for launch in plan.launches:
        blocks.append(prod(extents.number(each) or 1 for each in launch.block))
        threads.append(blocks[-1] * prod(extents.number(each) or 1 for each in launch.grid))
    elements = max(reach.longest(name, case)[0] for name in reach.lengths)
    shares = max(blocks) / _LARGEST_BLOCK, max(threads) / _MOST_THREADS, elements / _MOST_ELEMENTS
    return prod(max(1, share) for share in shares)
