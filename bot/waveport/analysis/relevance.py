"""Which parts of a plain C++ file can add a fault of their own.

Every call into a framework such as Kokkos leads to lanes in the end, but a fault there is the
framework's, and is reported in its header. A caller can add one only if it handles lanes, widths or
launches itself, or takes them straight from a function or constant that does.
"""

from collections.abc import Set
from weakref import WeakKeyDictionary

from waveport.cpp.outline import Function, PreprocessedFile
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import words_of
from waveport.lazy import lazy
from waveport.project.files import GPU_SUFFIXES
from waveport.vendors.vocabulary import CAPABILITY_WORDS, TOPIC_OF_WORD, Topic

_LENT = CAPABILITY_WORDS | {
    word for word, topic in TOPIC_OF_WORD.items() if topic & (Topic.WAVE | Topic.LAUNCH)
}
_OWN = _LENT | TOPIC_OF_WORD.keys() - {"volatile"} | {"__global__", "__shared__"}
_OF_LANES_OR_LAUNCHES = ("<<<", "warp", "wave", "lane", "shfl", "shuffle", "ballot")
_lent_by = WeakKeyDictionary[PreprocessedFile, set[str]]()


class Relevance:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    def holds(self, code: str) -> bool:
        """Of a function or a declaration."""
        if self._symbols.main.file.path.lower().endswith(GPU_SUFFIXES) or "__device__" in code:
            return True
        macros = self._symbols.macros
        words = self._symbols.through_macros(words_of(code))
        text = " ".join([code, *(macros[name].text for name in words & macros.keys())]).lower()
        if not words.isdisjoint(_OWN) or any(part in text for part in _OF_LANES_OR_LAUNCHES):
            return True
        return not words.isdisjoint(self._lenders)

    @lazy
    def _lenders(self) -> Set[str]:
        return set[str]().union(*map(_lenders_in, self._symbols.views))


def _lenders_in(view: PreprocessedFile) -> set[str]:
    if view not in _lent_by:
        names = _lent_by[view] = set()
        if not view.words.isdisjoint(_LENT) or "<<<" in view.code:
            names.update(f.name for f in view.functions if _lends(f))
            valued = ((each.name, each.value) for each in view.constants if each.value)
            names.update(name for name, value in valued if words_of(value.code) & _LENT)
    return _lent_by[view]


def _lends(function: Function) -> bool:
    return not function.words.isdisjoint(_LENT) or "<<<" in function.text(function.body)
