"""Which parts of a plain C++ file can add a fault of their own.

Every call into a framework such as Kokkos leads to lanes in the end, but a fault there is the
framework's, and is reported in its header. A caller can add one only if it handles lanes, widths or
launches itself, or takes them straight from a function or constant that does.
"""

import re
from collections.abc import Set

from waveport.cpp.outline import Function
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import words_of
from waveport.lazy import lazy
from waveport.project.files import GPU_SUFFIXES
from waveport.vendors.vocabulary import CAPABILITY_WORDS, TOPIC_OF_WORD, Topic

_LENT = CAPABILITY_WORDS | {
    word for word, topic in TOPIC_OF_WORD.items() if topic & (Topic.WAVE | Topic.LAUNCH)
}
_OWN = _LENT | TOPIC_OF_WORD.keys() - {"volatile"} | {"__global__", "__shared__"}
_OF_LANES_OR_LAUNCHES = re.compile("<<<|warp|wave|lane|shfl|shuffle|ballot", re.IGNORECASE)


class Relevance:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    def holds(self, code: str) -> bool:
        """Of a function or a declaration."""
        if self._symbols.main.file.path.lower().endswith(GPU_SUFFIXES) or "__device__" in code:
            return True
        macros = self._symbols.macros
        words = self._symbols.through_macros(words_of(code))
        texts = code, *(macros[name].text for name in words & macros.keys())
        if not words.isdisjoint(_OWN) or any(map(_OF_LANES_OR_LAUNCHES.search, texts)):
            return True
        return not words.isdisjoint(self._lenders)

    @lazy
    def _lenders(self) -> Set[str]:
        names: set[str] = set()
        for view in self._symbols.views:
            if not view.words.isdisjoint(_LENT) or "<<<" in view.code:
                names.update(f.name for f in view.functions if _lends(f))
                valued = ((each.name, each.value) for each in view.constants if each.value)
                names.update(name for name, value in valued if words_of(value.code) & _LENT)
        return names


def _lends(function: Function) -> bool:
    return not function.words.isdisjoint(_LENT) or "<<<" in function.text(function.body)
