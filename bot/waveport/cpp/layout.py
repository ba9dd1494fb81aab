"""What an object is made of, and how large it is."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from waveport.cpp.declarations import Declaration, Declares
from waveport.cpp.scopes import Class, Scope, Variable
from waveport.cpp.types import Type

_DEEPEST_BASE = 8
_DEEPEST_MEMBER = 4


def fields(scope: Scope, of_type: Type) -> list[Variable]:
    """The data members of a class, those of its bases first."""
    return list(_data_members(scope, of_type, 0))


def _data_members(scope: Scope, of_type: Type, depth: int) -> Iterator[Variable]:
    inside = scope.class_of(of_type)
    if not isinstance(inside, Class):
        return
    for base in inside.bases if depth < _DEEPEST_BASE else ():
        yield from _data_members(inside, base, depth + 1)
    for statement in inside.definition.statements:
        for each in () if statement.prototype else statement.declarations:
            if each.kind is Declares.VARIABLE and not each.is_static:
                yield Variable(each, inside)


def size_of(scope: Scope, of_type: Type) -> int | None:
    layout = _layout(scope, of_type, 0)
    return layout[0] if layout else None


def _layout(scope: Scope, of_type: Type, depth: int) -> tuple[int, int] | None:
    """Size and alignment, for classes with no bases, bit-fields or stated alignment."""
    if of_type.extents:
        each = _layout(scope, replace(of_type, extents=()), depth)
        count = prod(extent or 0 for extent in of_type.extents)
        return (each[0] * count, each[1]) if each and count else None
    if size := of_type.bytes:
        return size, min(16, size & -size)
    inside = scope.class_of(of_type)
    if not isinstance(inside, Class) or not _is_plain(inside.definition) or depth > _DEEPEST_MEMBER:
        return None
    size, alignment = 0, 1
    for member in fields(scope, of_type):
        each = _layout(scope, member.type, depth + 1)
        if each is None or ":" in member.declaration.declarator:
            return None
        is_union = "union" in inside.definition.specifier_words
        size = max(size, each[0]) if is_union else size + -size % each[1] + each[0]
        alignment = max(alignment, each[1])
    return (size + -size % alignment, alignment) if size else None


def _is_plain(definition: Declaration) -> bool:
    words = definition.specifier_words.union(*(s.text.split() for s in definition.statements))
    nested = any(each.region is definition and not each.name for each in definition.view.regions)
    is_aligned = any("align" in w.lower() or "pack" in w.lower() for w in words - {definition.name})
    return not (definition.bases or nested or is_aligned)
