"""What each name means in one pass over a file and its headers."""

from collections.abc import Iterable, Mapping

from waveport.cpp.classes import Class
from waveport.cpp.macros import Macro
from waveport.cpp.outline import Declaration, Function, Kind, PreprocessedFile
from waveport.cpp.preprocessor import Preprocessor
from waveport.cpp.text import Range, Span, words_of
from waveport.lazy import lazy
from waveport.vendors.naming import names_amd
from waveport.vendors.vocabulary import TOPIC_OF_WORD, Topic, names_wave_width

_TOPIC_WORDS = frozenset(TOPIC_OF_WORD)
_PLACES = frozenset({"__global__", "__device__", "__host__"})
_PLACES_OF_FRAMEWORK_MACROS = {
    "C10_DEVICE": {"__device__"},
    "C10_HOST_DEVICE": {"__host__", "__device__"},
    "CUTLASS_DEVICE": {"__device__"},
    "CUTE_DEVICE": {"__device__"},
    "CUTLASS_HOST_DEVICE": {"__host__", "__device__"},
}


class Symbols:
    def __init__(
        self,
        preprocessor: Preprocessor,
        views: Mapping[str, PreprocessedFile],
        main: PreprocessedFile,
    ) -> None:
        self.preprocessor = preprocessor
        self.macros = preprocessor.macros
        self.main = main
        self._views = [main, *(view for view in views.values() if view is not main)]
        self._functions: dict[str, list[Function]] = {}
        self._declarations: dict[str, list[Declaration]] = {}
        self._places: dict[Function, frozenset[str]] = {}
        self._classes: dict[tuple[PreprocessedFile, Range], Class] = {}
        self._topics: dict[str, int] = {}
        self._history: dict[str, dict[str, list[Macro]]] = {}

    @lazy
    def names(self) -> set[str]:
        """Everything that the project defines at file level."""
        names = set(self.macros)
        for view in self._views:
            names.update(view.functions_by_name, view.declarations, view.prototypes)
        return names

    def supplies(self, name: str) -> bool:
        return name in self.names or name in self.preprocessor.perhaps_defined

    def is_kernel(self, name: str) -> bool:
        defined = any(self.kind(function) == "kernel" for function in self.functions(name))
        return defined or any(view.prototypes.get(name) for view in self._views)

    def macro(self, name: str, at: Span) -> Macro | None:
        """A file may redefine a macro, so the definition just above `at` wins."""
        if name not in self.macros:
            return None
        path = at.file.path
        if path not in self._history:
            self._history[path] = {}
            inclusion = self.preprocessor.inclusions.get(path)
            for macro in inclusion.definitions if inclusion else ():
                self._history[path].setdefault(macro.name, []).append(macro)
        above = [m for m in self._history[path].get(name, ()) if m.name_span.start < at.end]
        return above[-1] if above else self.macros[name]

    def functions(self, name: str) -> list[Function]:
        if name not in self._functions:
            views = self._views if name in self.names else ()
            self._functions[name] = [f for v in views for f in v.functions_by_name.get(name, ())]
        return self._functions[name]

    def declarations(self, name: str) -> list[Declaration]:
        if name not in self._declarations:
            views = self._views if name in self.names else ()
            self._declarations[name] = [d for v in views for d in v.declarations.get(name, ())]
        return self._declarations[name]

    def places(self, function: Function) -> frozenset[str]:
        """Which of `__global__`, `__device__` and `__host__` it has, through macros too."""
        if function not in self._places:
            words = self.through_macros(function.specifier_words)
            for name in words & _PLACES_OF_FRAMEWORK_MACROS.keys():
                words |= _PLACES_OF_FRAMEWORK_MACROS[name]
            if not words & _PLACES and not function.words.isdisjoint(("threadIdx", "__shared__")):
                words.add("__device__")  # marked by a macro from a header that we cannot see
            self._places[function] = _PLACES & words
        return self._places[function]

    def kind(self, function: Function) -> Kind:
        places = self.places(function)
        return (
            "kernel" if "__global__" in places else "device" if "__device__" in places else "host"
        )

    def through_macros(self, words: Iterable[str]) -> set[str]:
        """`words`, and the words of every macro that they lead to."""
        found = set(words)
        pending = list(found & self.macros.keys())
        while pending:
            new = self.macros[pending.pop()].words - found
            found |= new
            pending += new & self.macros.keys()
        return found

    def precedes(self, definition: Span, use: Span) -> bool:
        """In the order in which the compiler reads the file and its headers."""
        inclusions = self.preprocessor.inclusions
        first, second = ((*inclusions[s.file.path].way_in, s.start) for s in (definition, use))
        return first < second

    def class_of(self, function: Function) -> Class | None:
        if function.scope is None:
            return None
        key = (function.view, function.scope)
        if key not in self._classes:
            self._classes[key] = Class(*key)
        return self._classes[key]

    @lazy
    def capability_queries(self) -> frozenset[str]:
        """The names of functions that may give a device's compute capability."""
        return frozenset(
            function.name
            for view in self._views
            for function in view.functions_that_read_capability
        )

    def is_certain(self, span: Span) -> bool:
        inclusion = self.preprocessor.inclusions.get(span.file.path)
        return not inclusion or all(
            choice.certain for choice in inclusion.choices_around(span.start)
        )

    def chosen_per_vendor(self, span: Span) -> bool:
        """Whether a conditional around `span` names AMD."""
        inclusion = self.preprocessor.inclusions.get(span.file.path)
        return inclusion is not None and any(
            names_amd(word)
            for choice in inclusion.choices_around(span.start)
            if not choice.conditional.is_include_guard
            for word in self.through_macros(choice.conditional.words)
        )

    def topics(self, words: frozenset[str], text: str = "") -> int:
        """What code with these words touches, through macros, constants and helpers."""
        topics = Topic.LAUNCH.value if "<<<" in text else 0
        for word in words & _TOPIC_WORDS:
            topics |= TOPIC_OF_WORD[word]
        for word in words & self.names:
            topics |= self.topics_of(word)
        return topics

    def topics_of(self, name: str) -> int:
        if name not in self._topics:
            self._topics[name] = 0  # ends recursion
            self._topics[name] = self._find_topics(name)
        return self._topics[name]

    def _find_topics(self, name: str) -> int:
        if macro := self.macros.get(name):
            meanings = [(macro.words, macro.text)]
        else:
            values = [(d.value or d.type).code for d in self.declarations(name)]
            meanings = [(words_of(value), "") for value in values]
            meanings += [(f.words, "") for f in self.functions(name) if self.kind(f) != "kernel"]
        topics = 0
        for words, text in meanings:
            topics |= self.topics(words, text)
            if "64" in words and names_wave_width(name):
                topics |= Topic.WAVE.value
        # A launch inside a function that is merely called is that function's own business.
        return topics if macro else topics & ~Topic.LAUNCH.value
