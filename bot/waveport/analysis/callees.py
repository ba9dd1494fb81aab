"""Which of the project's functions a call means, and whether it is worth entering."""

import re

from waveport.analysis.values import Value
from waveport.cpp.outline import Function
from waveport.cpp.symbols import Symbols
from waveport.vendors.vocabulary import COLLECTIVES, Topic

_SHORT = 24
_GRID_CAPS = frozenset({"INT_MAX", "INT32_MAX", "maxGridSize", "2147483647", "0x7fffffff"})
_NUMBERS = re.compile(r"[\d,]*")


class Callees:
    def __init__(self, symbols: Symbols, *, on_device: bool) -> None:
        self._symbols = symbols
        self._on_device = on_device
        self._found: dict[tuple[str, int], Function | None] = {}

    def behind(self, name: str, arguments: int) -> Function | None:
        """The helper, if it bears on lanes or locks, or gives an index or a constant."""
        if (name, arguments) not in self._found:
            self._found[name, arguments] = self._choose(name, arguments)
        return self._found[name, arguments]

    def of_class(self, owner: str, arguments: list[Value], name: str) -> Function | None:
        """`owner<arguments>::name`, where the arguments settle which specialisation is meant."""
        if not arguments or not self._on_device or not self._symbols.topics_of(name) & Topic.WAVE:
            return None
        forms = {
            around.specialised_for: function
            for function in self._symbols.functions(name)
            if (around := self._symbols.class_of(function)) and around.name == owner
        }
        numbers = [value.number for value in arguments]
        if None in numbers or not all(map(_NUMBERS.fullmatch, forms)):
            return None
        return forms.get(",".join(map(str, numbers))) or forms.get("")

    def _choose(self, name: str, arguments: int) -> Function | None:
        symbols = self._symbols
        named = [f for f in symbols.functions(name) if f.takes(arguments)]
        side = "__device__" if self._on_device else "__host__"
        fitting = [f for f in named if side in (symbols.places(f) or {"__host__"})]
        fitting = fitting or [f for f in named if "constexpr" in f.specifier_words]
        if not fitting:
            return None
        helper = fitting[0]
        topics = symbols.topics(helper.words)
        if name in COLLECTIVES or (self._on_device and topics & (Topic.WAVE | Topic.WAIT)):
            return helper
        # Only its caller's template arguments say how large a launcher's blocks are.
        launches = helper.template and topics & Topic.WAVE and "<<<" in helper.text(helper.body)
        if launches and len(fitting) == 1:
            return helper
        # Overloads differ by type, which we do not follow, so none of them gives a sure value.
        gives_value = len(fitting) == 1 and "void" not in helper.specifier_words
        bears = topics & (Topic.WAVE | Topic.THREAD) or "constexpr" in helper.specifier_words
        about_the_device = name in symbols.capability_queries or helper.words & _GRID_CAPS
        matters = bears or about_the_device
        return helper if gives_value and matters and helper.size < _SHORT else None
