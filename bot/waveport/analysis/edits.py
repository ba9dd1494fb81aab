"""What must be proved of names, types and uses before an edit is offered."""

import re

from waveport.analysis import ir
from waveport.analysis.events import Access, Call, Conversion, Event
from waveport.analysis.trace import Trace
from waveport.analysis.values import Memory
from waveport.cpp.brackets import Brackets
from waveport.cpp.scopes import Bound
from waveport.cpp.text import Span, occurrences
from waveport.cpp.types import builtin

_ONE_OPERAND = re.compile(r"\w+|\([^()]*\)")
_TAKES_VALUES = re.compile(
    r"|min|max|__[a-z]\w*[a-z0-9]|f(?:abs|max|min|ma)f?|(?:exp|log|r?sqrt|tanh)f?"
)


def is_hidden(name: str, event: Event) -> bool:
    """Whether a local or a template parameter anywhere in the function may hide `name`."""
    frame = event.at.frame
    declared = frame.body.locals if frame.body else []
    return isinstance(frame.scope.lookup(name), Bound) or any(v.name == name for v in declared)


def is_unshadowed(name: str, event: Event) -> bool:
    """Whether `name` would be the vendor's."""
    return not event.at.frame.scope.symbols.supplies(name) and not is_hidden(name, event)


def is_same_for_both_vendors(event: Event, definition: Span) -> bool:
    """Whether no `#if` but an include guard stands around it, or around a way to its header."""
    inclusions = event.at.frame.scope.symbols.preprocessor.inclusions
    if definition.file.path not in inclusions:
        return False
    way_in = inclusions[definition.file.path].way_in
    places = [(inclusions[definition.file.path], definition.start)] + [
        (each, way_in[len(each.way_in)])
        for each in inclusions.values()
        if len(each.way_in) < len(way_in) and way_in[: len(each.way_in)] == each.way_in
    ]
    return all(
        choice.conditional.is_include_guard
        for inclusion, offset in places
        for choice in inclusion.choices_around(offset)
    )


def is_fully_read(trace: Trace, event: Event, name: str) -> bool:
    """Whether the trace has seen all that any build does with the variable `name`."""
    function, fragment = trace.function, event.at.frame.fragment
    if function is None or fragment.root.has_error or "decltype" in function.words:
        return False
    file, start, end = function.body
    return all(
        function.view.code[at] != " "
        and not any(each.start <= at < each.end for each in trace.dead)
        for at in occurrences(file.masked, name, start, end)
    )


def may_gain_initialiser(event: Event, name: str) -> bool:
    """A jump may not pass one, and in a template or a macro it may meet a type that takes no 0."""
    function, body = event.at.frame.function, event.at.frame.body
    if not function or not body or not function.words.isdisjoint(("goto", "switch")):
        return False
    types = [local.type for local in body.locals if local.name == name]
    return event.site.is_plain and all(builtin(each).is_arithmetic for each in types)


def is_one_macro_argument(expression: ir.Expression, event: Event) -> bool:
    """False for `f<a, b>(x)` and `T{a, b}`, whose commas part a macro's arguments."""
    text = event.at.frame.fragment.text(expression.node)
    brackets = Brackets(text, "()")
    return all(list(brackets.around(comma.start())) for comma in re.finditer(",", text))


def is_one_operand(span: Span, event: Event) -> bool:
    """Whether an operator after it would apply to all of it."""
    macro = event.at.frame.scope.symbols.macro(span.code, span)
    return bool(_ONE_OPERAND.fullmatch(macro.body.code if macro else span.code))


def is_used_by_element(trace: Trace, array: Memory) -> bool:
    """Whether each use of a shared array is of one element, so that nothing sees its layout."""
    uses = [each for each in trace.all(Access) if each.base.memory is array]
    if not trace.function or not uses or not is_fully_read(trace, uses[0], array.name):
        return False
    if not all(_is_of_one_element(use, array) for use in uses):
        return False
    elements = {use.at.node.id for use in uses}
    references = [e.at.node.id for e in trace.all(Conversion) if e.local and "&" in e.local.type]
    symbols = uses[0].at.frame.scope.symbols
    passed = [
        argument.expression.node.id
        for call in trace.all(Call)
        if not _TAKES_VALUES.fullmatch(call.name) or symbols.supplies(call.name)
        for argument in call.arguments
    ]
    file, start, end = trace.function.body
    mentions = set(occurrences(file.masked, array.name, start, end))
    seen = {use.site.span.start for use in uses if not use.site.calls}
    return elements.isdisjoint(references + passed) and len(mentions - seen) == 1


def _is_of_one_element(use: Access, array: Memory) -> bool:
    extents = array.type.extents
    if use.kind not in ("read", "write") or len(use.indexes) != len(extents) or use.base.term != 0:
        return False
    *rows, column = use.indexes
    runs_on = all(row.number == 0 for row in rows) and column.number is None  # as `a[0][i]` may
    return not runs_on and max(column.numbers, default=0) < (extents[-1] or 0)
