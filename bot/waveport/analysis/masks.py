"""Where lane masks lose their upper half, and whether they may be widened."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from waveport.analysis import ir
from waveport.analysis.edits import is_fully_read
from waveport.analysis.events import Access, Call, Conversion, Event, Guards, Operation, Test
from waveport.analysis.terms import Formula, Term
from waveport.analysis.trace import Trace
from waveport.analysis.values import LOGICAL_WARP, Role, Value, Vote
from waveport.cpp.syntax import Site
from waveport.findings import Edit
from waveport.vendors.vocabulary import COLLECTIVES

_WIDE_FORMS = {"__popc": "__popcll", "__ffs": "__ffsll", "__clz": None, "__brev": None}
_TAKE_ANY_MASK = COLLECTIVES | {"__popc", "__popcll", "__ffs", "__ffsll"}


class Narrowing(NamedTuple):
    """A lane mask is cut to 32 bits."""

    how: Literal["stored", "returned", "passed", "shifted", "compared"]
    name: str  # the variable, type or function that has only 32 bits
    site: Site
    mask: Value
    guards: Guards
    widening: Edit | None = None
    local: ir.Local | None = None


def narrowings(trace: Trace) -> Iterator[Narrowing]:
    for event in trace.events if trace.has_masks else ():
        if isinstance(event, Conversion) and event.value.role is Role.MASK:
            if (event.type.integer_bits or 64) <= 32 and _is_used_after(trace, event):
                yield _stored(event)
        elif isinstance(event, Call) and event.name in _WIDE_FORMS and event.arguments:
            mask, site, wide = event.arguments[0].value, event.name_site, _WIDE_FORMS[event.name]
            if mask.role is Role.MASK:
                edit = site.span.replaced_by(wide) if wide and site.is_plain else None
                yield Narrowing("passed", event.name, site, mask, event.guards, edit)
        elif isinstance(event, Operation):
            yield from _computed(event)
        elif isinstance(event, Test) and event.symbol in ("==", "!="):
            mask = event.left
            if mask.role is Role.MASK and mask.bits == 64 and event.right.number == 0xFFFFFFFF:
                yield Narrowing("compared", "0xffffffff", event.site, mask, event.guards)


def _stored(event: Conversion) -> Narrowing:
    local, edit = event.local, None
    if local and local.type_node and (site := event.at.frame.site(local.type_node)).is_plain:
        edit = site.span.replaced_by("unsigned long long")
    cut = Narrowing("stored", event.name, event.site, event.value, event.guards, edit, local)
    return cut._replace(how="returned") if event.purpose == "result" else cut


def _computed(event: Operation) -> Iterator[Narrowing]:
    left, right = event.left.value, event.right.value
    is_made = event.symbol in ("<<", ">>") and event.result.role is Role.MASK and left.role is None
    if is_made and left.bits == 32:
        site = event.left.site
        editable = site.is_plain and site.span.code.lower() in ("1", "1u")
        edit = site.span.replaced_by("1ull") if editable else None
        yield Narrowing("shifted", site.span.code, event.site, event.result, event.guards, edit)
    # `ballot & ((1u << lane) - 1)` with a lane of 32 always looks at the lower half.
    by_narrow_lane = right.bits == 32 and right.splits(Role.LANE, LOGICAL_WARP)
    is_ballot = left.role is Role.MASK and left.bits == 64 and left.marked(Vote)
    if event.symbol == "&" and is_ballot and by_narrow_lane:
        site = event.right.site
        yield Narrowing("stored", site.spelled.code[:60], site, left, event.guards)


def _consumed_by(event: Event) -> list[Value]:
    match event:
        case Operation():
            return [event.left.value, event.right.value]
        case Test():
            return [event.left, event.right]
        case Call():
            return [each.value for each in event.arguments]
        case Access():
            return [*event.indexes, *filter(None, [event.value])]
        case Conversion(purpose="field" | "result"):
            return [event.value]
    return []


def _is_used_after(trace: Trace, cut: Conversion) -> bool:
    """A mask that only goes to the project's wrappers is of no account if they drop it on AMD."""
    if cut.purpose in ("field", "result") or (cut.local and cut.local.is_carried):
        return True
    return any(
        value.bits != 64 and value.taint >= cut.value.taint
        for event in trace.events[cut.time :]
        for value in _consumed_by(event)
        if value.role is Role.MASK or cut.purpose == "element"  # an array keeps only the taint
    )


def halved_ballots(trace: Trace) -> set[Site]:
    """Those whose halves the code separates."""
    return {
        vote.site
        for each in trace.all(Operation)
        if each.symbol == ">>" and each.left.value.bits == 64 and each.result.role is None
        for vote in each.left.value.marked(Vote)
    }


def keeps_meaning_when_widened(trace: Trace, widened: set[ir.Local]) -> bool:
    """Whether 64-bit masks give what 32-bit ones gave, on 32 lanes."""
    for event in trace.events:
        if isinstance(event, Conversion) and event.local and event.local in widened:
            is_exposed = event.local.is_exposed or not is_fully_read(trace, event, event.name)
            if is_exposed or event.type.integer_bits != 32:
                return False
            number = event.value.number
            if event.value.role is not Role.MASK and (number is None or not 0 <= number < 2**31):
                return False
        masks = [value for value in _consumed_by(event) if value.role is Role.MASK]
        if isinstance(event, Conversion) and event.value.role is Role.MASK:
            is_followed = event.local in widened or event.type.integer_bits == 64
            gains_signs = event.value.type.is_signed and event.type.integer_bits == 64
            if event.purpose != "variable" or not is_followed or gains_signs:
                return False
            if not _fits(event.value.term):
                return False
        elif masks and not _is_harmless(event, masks):
            return False
    return True


def _is_harmless(event: Event, masks: list[Value]) -> bool:
    if any(mask.type.is_signed for mask in masks) and _shows_the_sign(event):
        return False
    if isinstance(event, Operation):
        left, right = event.left.value, event.right.value
        if event.symbol == ">>":
            return len(masks) == 1 and right.role is Role.LANE and _fits(left.term)
        is_bitwise = event.symbol in "&|^" and len(masks) == 2
        return is_bitwise or (event.symbol, right.number) in (("-", 1), ("^", -1), ("&", 1))
    if not all(_fits(mask.term) for mask in masks):
        return False
    if isinstance(event, Test):
        return event.symbol in ("==", "!=") and (event.right.number == 0 or len(masks) == 2)
    if isinstance(event, Call) and event.name in COLLECTIVES:
        return not any(each.value.role is Role.MASK for each in event.operands)
    return isinstance(event, Call) and event.name in _TAKE_ANY_MASK


def _shows_the_sign(event: Event) -> bool:
    if isinstance(event, Operation):
        return event.symbol in (">>", "|") or (
            event.symbol == "^" and event.right.value.number != -1
        )
    if isinstance(event, Test):
        return event.right.number != 0
    return isinstance(event, Call) and event.name.endswith("ll")


def _fits(term: Term | None) -> bool:
    """Whether a mask has no bit above 31 on 32 lanes. `~ballot` and `ballot - 1` may have."""
    if not isinstance(term, Formula):
        return term is not None and not (isinstance(term, int) and not 0 <= term < 2**32)
    first = term.operands[0]
    if term.symbol == "-":
        return isinstance(first, Formula) and first.symbol == "<<" and first.operands[0] == 1
    if term.symbol in ("<<", ">>"):
        return first == 1 if term.symbol == "<<" else _fits(first)
    return (any if term.symbol == "&" else all)(map(_fits, term.operands))
