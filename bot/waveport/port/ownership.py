"""Which names that look like CUDA's are the project's own, and where."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from waveport.cpp.declarations import Declaration, Declares, Statement
from waveport.cpp.outline import Function, PreprocessedFile
from waveport.cpp.text import Range, Span
from waveport.cpp.variables import declared_as
from waveport.port.code import Code
from waveport.vendors.hipnames import hip_name

_USED = re.compile(r"\busing\s+(?:namespace\s+)?(?:\w*::)*?(\w+)(?:::\w+)?\s*;")


@dataclass
class Declared:
    """What one file declares."""

    everywhere: set[str] = field(default_factory=set)
    members: set[str] = field(default_factory=set)
    in_namespaces: set[tuple[str, str]] = field(default_factory=set)
    local: dict[str, list[Range]] = field(default_factory=dict)


def declared(code: Code, candidates: Collection[str]) -> Declared:
    found = Declared({macro.name for macro in code.macros if macro.name not in macro.words})
    names = set(candidates) - found.everywhere
    if not names or not (view := code.view):
        return found
    outside = {each.name_span.start: each for name in names for each in _named(view, name)}
    for name, span in code.spellings(names):
        if entity := outside.get(span.start):
            region = next((each for each in _regions(entity) if not each.is_transparent), None)
            if region and region.kind is Declares.NAMESPACE:
                found.in_namespaces.add((region.name, name))
            elif region or code.before(span.start).endswith("::"):
                found.members.add(name)
            elif not _repeats_cudas(entity):
                found.everywhere.add(name)
        elif not _is_local(found, name, span) and declared_as(code.text, *span[1:]):
            found.local.setdefault(name, []).append((span.start, _end_of_scope(code, span)))
    return found


def _named(view: PreprocessedFile, name: str) -> Iterator[Function | Declaration]:
    for entry in view.index.get(name, ()):
        yield from entry.named(name) if isinstance(entry, Statement) else [entry]


def _regions(entity: Function | Declaration | Statement | None) -> Iterator[Declaration]:
    while entity and (entity := entity.region):
        yield entity


def _repeats_cudas(entity: Function | Declaration) -> bool:
    """As `typedef struct CUstream_st* cudaStream_t` does, to spare an include."""
    if isinstance(entity, Function):
        return False
    is_alias = entity.kind is Declares.ALIAS and any(map(hip_name, entity.specifier_words))
    return is_alias or entity.kind in (Declares.FORWARD, Declares.IMPORT)


def is_own(code: Code, name: Span, own: Declared) -> bool:
    word = name.code
    if word in own.everywhere or _is_local(own, word, name):
        return True
    spaces = {space for space, declared in own.in_namespaces if declared == word}
    if not (spaces or word in own.members) or not (view := code.view):
        return False
    function = view.function_at(name.start)
    holder = function or next((each for each in view.statements if each.span.holds(name)), None)
    regions = list(_regions(holder))
    is_method = function and code.before(function.name_span.start).endswith("::")
    if word in own.members and (is_method or any(r.kind is Declares.CLASS for r in regions)):
        return True
    return not spaces.isdisjoint([*(r.name for r in regions), *_USED.findall(code.text)])


def _is_local(found: Declared, name: str, at: Span) -> bool:
    return any(start <= at.start < end for start, end in found.local.get(name, ()))


def _end_of_scope(code: Code, name: Span) -> int:
    """Of a parameter or a local. A loop's variable is taken to last as long as the outer block."""
    function = code.view and code.view.function_at(name.start)
    if function and not function.body.holds(name):
        return function.span.end
    block = next(code.braces.around(name.start), None)
    return code.braces.partner(block) if function and block else code.text.find(";", name.end)
