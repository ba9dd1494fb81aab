"""Barriers, fences and acquires that NVIDIA's build has and AMD's leaves out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple
from weakref import WeakKeyDictionary

from waveport.cpp.directives import walk
from waveport.cpp.functions import Function
from waveport.cpp.macros import Macro
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.preprocessor import Choice
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import SourceFile, Span, occurrences
from waveport.vendors.naming import names_amd, vendor_by_name

_LONGEST_WRAPPER = 16  # statements and calls
_NVIDIA_ONLY = frozenset({"__CUDA_ARCH__", "__CUDACC__"})


class Ordering(Enum):
    WARP_BARRIER = re.compile(r"__syncwarp\b")
    FENCE = re.compile(
        r"__threadfence(?:_system)?\b|fence\.(?:acq_rel|sc)\.(?:gpu|sys)|membar\.[gs]"
    )
    ACQUIRING_ATOMIC = re.compile(
        r"(?:ld|atom)[\w.]{0,20}\.acq(?:uire|_rel)|memory_order(?:_|::)acq|ATOMIC_ACQ"
    )


_INTRINSICS = {
    "__syncwarp": Ordering.WARP_BARRIER,
    "__threadfence": Ordering.FENCE,
    "__threadfence_system": Ordering.FENCE,
}
_WARP_BARRIER_NAME = re.compile("sync_?warp$|wa(?:rp|ve)_?(?:sync|barrier)$", re.IGNORECASE)
_STANDS_IN = re.compile(r"\[|__sync|_barrier|fence|asm")
_named: WeakKeyDictionary[PreprocessedFile, list[str]] = WeakKeyDictionary()
_CLUES = ("__syncwarp", "fence", "membar", "acq", "ACQ")
_spelled: WeakKeyDictionary[SourceFile, list[tuple[Ordering, int, int]]] = WeakKeyDictionary()


class Omitted(NamedTuple):
    position: int  # in the function's file, where AMD's code passes it
    ordering: Ordering
    span: Span
    definition: Span | None


def orderings_in(file: SourceFile) -> list[tuple[Ordering, int, int]]:
    """In any branch, inline assembly included."""
    if file not in _spelled:
        _spelled[file] = [
            (ordering, *found.span())
            for ordering in (Ordering if any(clue in file.text for clue in _CLUES) else ())
            for found in ordering.value.finditer(file.text)
            if file.masked[found.start()] != " " or _is_in_a_string(file, found.start())
        ]
    return _spelled[file]


def _is_in_a_string(file: SourceFile, offset: int) -> bool:
    before = file.text[file.line_start(file.line_of(offset)) : offset]
    return before.count('"') % 2 == 1 and "//" not in before


def _barriers_named_in(view: PreprocessedFile) -> list[str]:
    """Each vendor may have a header of its own, and then only the name says what is meant."""
    if view not in _named:
        _named[view] = sorted(filter(_WARP_BARRIER_NAME.search, view.words))
    return _named[view]


def _orders(ordering: Ordering, code: str) -> bool:
    """Whether AMD's code has a barrier itself, or accesses among which one has no known place."""
    return ordering is Ordering.WARP_BARRIER and bool(_STANDS_IN.search(code))


def chooses_a_vendor(words: set[str]) -> bool:
    return any(names_amd(w) or w in _NVIDIA_ONLY or vendor_by_name(w) is False for w in words)


class Omissions:
    """Those of one translation unit."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._inside: dict[Function, list[Omitted]] = defaultdict(list)
        self._macros: dict[str, tuple[Ordering, Span]] = {}  # with the definition that lacks it
        self._reaching: dict[Function, bool] = {}
        for name, ordering in _INTRINSICS.items():
            self._add_stand_in(name, ordering)
        for view in symbols.views:
            for name in _barriers_named_in(view):
                self._add_stand_in(name, Ordering.WARP_BARRIER)
            for ordering, span, choice in self._left_out(view):
                self._add(view, ordering, span, choice)

    def of(self, function: Function) -> list[Omitted]:
        """In source order."""
        file, start, end = function.body
        found = list(self._inside.get(function, ()))
        for word in function.words & self._symbols.macros.keys() if self._macros else ():
            for name in sorted(self._symbols.through_macros([word]) & self._macros.keys())[:1]:
                ordering, definition = self._macros[name]
                found += [
                    Omitted(at, ordering, Span(file, at, at + len(word)), definition)
                    for at in occurrences(function.view.code, word, start, end)
                ]
        return sorted(found, key=lambda each: each.position)

    def are_reached_by(self, function: Function) -> bool:
        """Through its helpers too."""
        if not self._inside and not self._macros:
            return False
        if function not in self._reaching:
            self._reaching[function] = False  # ends recursion
            symbols = self._symbols
            helpers = (
                f for word in function.words & symbols.names for f in symbols.functions(word)
            )
            self._reaching[function] = bool(self.of(function)) or any(
                self.are_reached_by(each) for each in helpers if symbols.kind(each) == "device"
            )
        return self._reaching[function]

    def _left_out(self, view: PreprocessedFile) -> Iterator[tuple[Ordering, Span, Choice]]:
        inclusion = self._symbols.preprocessor.inclusions[view.file.path]
        for ordering, start, end in orderings_in(view.file) if inclusion.dead else ():
            span = Span(view.file, start, end)
            if any(first <= start < last for first, last in inclusion.dead):
                around = (c for c in reversed(inclusion.choices) if c.conditional.span.holds(span))
                choice = next(around, None)
                words = self._symbols.through_macros(choice.conditional.words if choice else ())
                if choice and choice.certain and chooses_a_vendor(words):
                    yield ordering, span, choice

    def _add(self, view: PreprocessedFile, ordering: Ordering, span: Span, choice: Choice) -> None:
        nodes = (node for arm in choice.conditional.branches for node in walk(arm.nodes))
        macro = next((m for m in nodes if isinstance(m, Macro) and m.body.holds(span)), None)
        kept = choice.taken.body if choice.taken else span._replace(end=span.start)
        if macro:
            self._add_stand_in(macro.name, ordering)
        elif function := view.function_at(span.start):
            if not _orders(ordering, kept.code):
                self._inside[function].append(Omitted(choice.start, ordering, span, None))
        else:  # each vendor has its own functions
            masked, names = view.file.masked, [f.name for f in view.functions if kept.holds(f.span)]
            places = {masked.rfind(name, choice.start, span.start): name for name in names}
            if max(places, default=-1) >= 0:
                self._add_stand_in(places[max(places)], ordering)

    def _add_stand_in(self, name: str, ordering: Ordering) -> None:
        macro = self._symbols.macros.get(name)
        if macro and macro.certain and not _orders(ordering, macro.text):
            self._macros[name] = ordering, macro.name_span
        for function in self._symbols.functions(name):
            is_new = all(each.span != function.name_span for each in self._inside.get(function, ()))
            is_short = function.size < _LONGEST_WRAPPER
            if is_new and is_short and not _orders(ordering, function.text(function.body)):
                omitted = Omitted(function.body.start, ordering, function.name_span, None)
                self._inside[function].append(omitted)
