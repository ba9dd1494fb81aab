"""Why a difference between the widths may be the kernel's design or our guess, and no fault."""

import re
from collections.abc import Iterator

from waveport.analysis.events import Access, Call, Event, Loop
from waveport.analysis.terms import Formula, Symbol, Term
from waveport.analysis.values import Exchange
from waveport.checks.infer.bench import Run
from waveport.checks.infer.differences import Difference, Kind
from waveport.checks.infer.plans import Plan, Way
from waveport.checks.infer.symbolic import WIDTH, parts_of
from waveport.vendors.vocabulary import BARRIERS, COLLECTIVES

_SPELLINGS_OF_32 = re.compile(r"(?i)(?:32|31|16|5|0x1f|0x20|0x10)[ul]*")
_OF_THE_VENDOR = re.compile(r"(?i)fp8|float8|e4m3|e5m2|(?:cu|hip)rand|^clock(?:64)?$")
_OF_THE_WIDTH = re.compile(r"(?i)warp|wave|lane")
_FEW = 0.1


def doubts(
    plan: Plan,
    words: frozenset[str],
    control: Run,
    run: Run,
    difference: Difference | None,
    is_odd: bool,
) -> Iterator[str]:
    """`words` are those of the kernel and its launcher. `difference` is None for a fault."""
    events = [event for launch in plan.launches for event in launch.events]
    is_refused = run.stopped and not run.stopped.misbehaved
    if plan.way is Way.GUESSED and (plan.is_last_resort or is_refused or control.has_oddities):
        yield "the shape of its launch is a guess"
    if plan.is_amds:
        yield "at wave 32 the project may launch it in another way"
    if is_odd and (plan.way is Way.GUESSED or any(map(_divides_a_size, _terms(events)))):
        yield "it may not be meant for sizes that are no multiple of a wave"
    if difference is None:
        return
    has_floats = any(each.element.is_float for each in plan.arguments.pointers.values())
    if difference.kind is Kind.LAYOUT or (
        difference.kind is Kind.UNWRITTEN and plan.way is Way.GUESSED
    ):
        yield f"the layout of {difference.output} follows the GPU, so its elements cannot be paired"
    if any(map(_OF_THE_VENDOR.search, words)):
        yield "each vendor has its own FP8 formats, random numbers and clocks"
    if difference.is_integer and has_floats and difference.count < _FEW * difference.total:
        yield "rounding or a tie can change a few integers"
    if difference.is_integer and any(map(_compares_lanes, events)):
        yield "of equal values, either may be chosen"
    shape = (term for launch in plan.launches for term in (*launch.grid, *launch.block))
    if "gridDim" in words and any(WIDTH in parts_of(term) for term in shape):
        yield "its launch follows the width, so each thread and block gets other elements"
    calls = {event.name for event in events if isinstance(event, Call)}
    joins_waves = calls & BARRIERS or any(name.startswith("atomic") for name in calls)
    knows_width = not words.isdisjoint(COLLECTIVES) or any(map(_OF_THE_WIDTH.search, words))
    if knows_width and not joins_waves and not any(map(_SPELLINGS_OF_32.fullmatch, words)):
        yield "it follows the hardware's width throughout, so it may mean a result for each wave"


def _compares_lanes(event: Event) -> bool:
    """As the `if (other > best)` of a search for the greatest value's index does."""
    return any(
        test.symbol.lstrip("?")[0] in "<>" and test.left.number is test.right.number is None
        for test in event.guards
        if test.left.marked(Exchange) or test.right.marked(Exchange)
    )


def _terms(events: list[Event]) -> Iterator[Term]:
    for event in events:
        if isinstance(event, Access):
            yield from parts_of(event.address.term)
        elif isinstance(event, Loop):
            yield from parts_of(event.condition.term)


def _divides_a_size(term: Term) -> bool:
    """As `cols / warpSize` does, which drops the rest."""
    if not isinstance(term, Formula) or term.symbol != "/":
        return False
    size, by = term.operands
    return isinstance(size, Symbol) and "." not in size.name and WIDTH in parts_of(by)
