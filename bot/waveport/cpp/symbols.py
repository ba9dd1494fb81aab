"""What each name means in one pass over a file and its headers."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from weakref import WeakKeyDictionary

from waveport.cpp.declarations import Declaration, Declares, Statement
from waveport.cpp.generated import Generated, generated_by
from waveport.cpp.macros import Macro, pasted_names
from waveport.cpp.outline import Function, Kind, MacroUse, PreprocessedFile
from waveport.cpp.preprocessor import Preprocessor
from waveport.cpp.text import SourceFile, Span, words_of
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
_OF_DECLARATIONS = frozenset({"struct", "class", "enum", "using", "typedef", "constexpr", "const"})
_FILES_OF_A_LIBRARY = 100
_STEPS_IN_A_LIBRARY = 2  # through its helpers and constants; macros do not count
_MOST_INSTANTIATIONS = 16  # by macros, in one file
_DEFINES = re.compile(r"[{=]|\btypedef\b")
# A header's macros mostly mean the same for each includer.
_generated_with = WeakKeyDictionary[PreprocessedFile, dict[frozenset[Macro], Generated | None]]()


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
        self.takes_defaults = False  # an undecided `#if` goes as in a build without flags
        self.views = [main, *(view for view in views.values() if view is not main)]
        self._functions: dict[str, list[Function]] = {}
        self._named: dict[str, list[Function | Declaration]] = {}
        self._entries: dict[str, list[Function | Declaration | Statement]] = {}
        self._places: dict[Function, frozenset[str]] = {}
        self._topics: list[dict[str, int]] = [{} for _ in range(_STEPS_IN_A_LIBRARY + 1)]
        self._history: dict[str, dict[str, list[Macro]]] = {}

    @lazy
    def names(self) -> set[str]:
        """Every name that the project declares outside functions, and a few more."""
        return set(self.macros).union(self._named_by_macros, *self._indexes)

    @lazy
    def _indexes(self) -> list[dict[str, list[Function | Declaration | Statement]]]:
        """Of the files, and of what their macros declare."""
        return [view.index for view in (*self.views, *(g.view for g in self._generated.values()))]

    @lazy
    def _generated(self) -> dict[SourceFile, Generated]:
        found = filter(None, (self._generated_in(view) for view in self.views if view.macro_uses))
        return {each.view.file: each for each in found}

    def _generated_in(self, view: PreprocessedFile) -> Generated | None:
        names = {name for name in {use.name for use in view.macro_uses} if self._defines(name)}
        if not (uses := [use for use in view.macro_uses if use.name in names]):
            return None
        words = self.through_macros(words_of(" ".join(use.span.code for use in uses)))
        macros = frozenset(self.macros[name] for name in words & self.macros.keys())
        known = _generated_with.setdefault(view, {})
        if macros not in known:
            known[macros] = generated_by(view, uses, self.macro)
        return known[macros]

    def _defines(self, macro: str) -> bool:
        words = self.through_macros([macro])
        is_ours = words & _OF_DECLARATIONS or words & _PLACES
        texts = (self.macros[name].text for name in words & self.macros.keys())
        return bool(is_ours) and any(map(_DEFINES.search, texts))

    def views_instantiating(self, name: str) -> Iterator[PreprocessedFile]:
        """The files, and what their macros write that may name this template."""
        yield from self.views
        for view, words in self._words_of_uses.items():
            uses = [use for use in words if name in words[use] and "template" in words[use]]
            if uses and (generated := generated_by(view, uses[:_MOST_INSTANTIATIONS], self.macro)):
                yield generated.view

    @lazy
    def _words_of_uses(self) -> dict[PreprocessedFile, dict[MacroUse, set[str]]]:
        return {
            view: {use: self.through_macros(words_of(use.span.code)) for use in view.macro_uses}
            for view in self.views
            if view.macro_uses
        }

    def _as_written(self, span: Span) -> Span:
        """For what a macro declares, the use of that macro."""
        generated = None if span.file.path else self._generated.get(span.file)
        return generated.use_of(span) if generated else span

    def named(self, name: str) -> list[Function | Declaration]:
        """All that has this name, in any class or namespace. A scope says which is meant."""
        if name not in self._named:
            found = self._named[name] = [*self._named_by_macros.get(name, ())]
            opened = set()  # a namespace may be opened a thousand times
            for each in self._indexed(name):
                if isinstance(each, Statement):
                    found += each.named(name)
                elif isinstance(each, Function) or each.kind is not Declares.NAMESPACE:
                    found.append(each)
                elif each.path not in opened:
                    opened.add(each.path)
                    found.append(each)
        return self._named[name]

    def _indexed(self, name: str) -> list[Function | Declaration | Statement]:
        if name not in self._entries:
            indexes = self._indexes if name in self.names else ()
            self._entries[name] = [
                each for index in indexes if name in index for each in index[name]
            ]
        return self._entries[name]

    def renamed(self, name: str) -> str:
        """What a macro that only renames stands for."""
        macro = self.macros.get(name)
        target = macro.text.strip() if macro and macro.parameters is None else ""
        return target if target.isidentifier() else name

    @lazy
    def _named_by_macros(self) -> dict[str, list[Declaration]]:
        """Such as `namespace FLASH_NAMESPACE`."""
        found: dict[str, list[Declaration]] = {}
        for view in self.views:
            for region in view.regions:
                if region.name in self.macros and self.renamed(region.name) != region.name:
                    found.setdefault(self.renamed(region.name), []).append(region)
        return found

    def path_of(self, region: Declaration | None) -> tuple[str, ...]:
        return tuple(map(self.renamed, region.path)) if region else ()

    def home_of(self, entity: Function | Declaration) -> tuple[str, ...]:
        """The path of the class or namespace of which it is a member."""
        if isinstance(entity, Declaration):
            return self.path_of(entity.enumeration or entity.region)
        region = entity.region
        if region and "friend" in entity.specifier_words:
            region = region.region
        return *self.path_of(region), *(self.renamed(part.name) for part in entity.owner)

    @lazy
    def using_directives(self) -> dict[tuple[str, ...], list[str]]:
        """By each namespace's path, the namespaces that it uses."""
        used: dict[tuple[str, ...], list[str]] = {}
        for view in self.views:
            for statement, name in view.using_directives:
                used.setdefault(self.path_of(statement.region), []).append(name)
        return used

    @lazy
    def namespaces_of_macros(self) -> set[str]:
        """The names in macros that open a namespace, and in their arguments."""
        found: set[str] = set()
        for macro in self.macros.values():
            if "namespace" in macro.text and "{" in macro.text:
                found |= macro.words
                use = re.compile(rf"{macro.name}\s*\(\s*(\w+)")
                for view in self.views if macro.parameters else ():
                    found.update(use.findall(view.code))
        return found

    def defines(self, name: str) -> bool:
        """As a macro, function, constant or alias."""
        functions = any(isinstance(each, Function) for each in self.named(name))
        return name in self.macros or functions or bool(self.declarations(name))

    def supplies(self, name: str) -> bool:
        return self.defines(name) or name in self.preprocessor.perhaps_defined

    def is_kernel(self, name: str) -> bool:
        return any(isinstance(f, Function) and self.kind(f) == "kernel" for f in self.named(name))

    def users_of(self, function: Function) -> list[Function]:
        """The translation unit's other functions that spell its name, or a macro that does."""
        names = {function.name}
        while more := {m.name for m in self._macros_naming(names)} - names:
            names |= more
        return [
            user
            for view in self.views
            if not view.words.isdisjoint(names)
            for user in view.functions
            if user is not function and not user.words.isdisjoint(names)
        ]

    def _macros_naming(self, names: set[str]) -> list[Macro]:
        files = {view.file for view in self.views if not view.words.isdisjoint(names)}
        return [m for m in self.macros.values() if m.body.file in files and m.words & names]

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
        macro = above[-1] if above else self.macros[name]
        if name in self._undefined and path and self._is_undefined(macro, at):
            return None
        return macro

    @lazy
    def _undefined(self) -> dict[str, list[Span]]:
        found: dict[str, list[Span]] = {}
        for inclusion in self.preprocessor.inclusions.values():
            for each in inclusion.undefined:
                found.setdefault(each.name, []).append(each.span)
        return found

    def _is_undefined(self, macro: Macro, at: Span) -> bool:
        """Only in the file of the `#undef`: a header's macro is expanded wherever it is used."""
        return any(
            end.file is at.file and end.start < at.start and self.precedes(macro.name_span, end)
            for end in self._undefined[macro.name]
        )

    def functions(self, name: str) -> list[Function]:
        if name not in self._functions:
            self._functions[name] = [f for f in self._indexed(name) if isinstance(f, Function)]
        return self._functions[name]

    def declarations(self, name: str) -> list[Declaration]:
        """The aliases and constants of this name."""
        found = []
        for each in self._indexed(name):
            if isinstance(each, Statement) and name in each.definitions:
                found.append(each.definitions[name])
            elif isinstance(each, Declaration) and each.kind is Declares.ALIAS:
                found.append(each)
        return found

    def places(self, function: Function) -> frozenset[str]:
        """Which of `__global__`, `__device__` and `__host__` it has, through macros too."""
        if function not in self._places:
            words = self.through_macros(function.specifier_words)
            for name in words & _PLACES_OF_FRAMEWORK_MACROS.keys():
                words |= _PLACES_OF_FRAMEWORK_MACROS[name]
            if words.isdisjoint(_PLACES) and function.seems_to_run_on_threads:
                words.add("__device__")  # marked by a macro from a header that we cannot see
            self._places[function] = _PLACES & words
        return self._places[function]

    def kind(self, function: Function) -> Kind:
        places = self._places.get(function) or self.places(function)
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
        first, second = self._as_written(definition), self._as_written(use)
        if first.file is second.file:
            return first.start < second.start
        before, after = ((*inclusions[s.file.path].way_in, s.start) for s in (first, second))
        return before < after

    @lazy
    def capability_queries(self) -> frozenset[str]:
        """The names of functions that may give a device's compute capability."""
        return frozenset(
            function.name for view in self.views for function in view.functions_that_read_capability
        )

    def is_certain(self, span: Span) -> bool:
        inclusion = self.preprocessor.inclusions.get(span.file.path)
        return (
            self.takes_defaults
            or not inclusion
            or all(choice.certain for choice in inclusion.choices_around(span.start))
        )

    def has_rival(self, name: Span) -> bool:
        """Whether a branch that we could not rule out may declare the name otherwise."""
        if not name.file.path:
            return not self.is_certain(self._as_written(name))
        inclusion = self.preprocessor.inclusions[name.file.path]
        return not self.takes_defaults and any(
            name.code in words_of(branch.body.code)
            for choice in inclusion.choices_around(name.start)
            for branch in choice.conditional.branches
            if not choice.certain and branch is not choice.taken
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

    def topics(self, words: frozenset[str], text: str = "", steps: int = 0) -> int:
        """What code with these words touches, through macros, constants and helpers."""
        topics = Topic.LAUNCH.value if "<<<" in text else 0
        for word in words & _TOPIC_WORDS:
            topics |= TOPIC_OF_WORD[word]
        for word in words & self.names:
            topics |= self.topics_of(word, steps)
        return topics

    def topics_of(self, name: str, steps: int = 0) -> int:
        """In a large library every name leads to every other, so there `steps` are counted."""
        known = self._topics[steps]
        if name not in known:
            known[name] = 0  # ends recursion
            known[name] = self._find_topics(name, steps)
        return known[name]

    def _pasted_by(self, macro: Macro) -> set[str]:
        """The names that its `##` may make."""
        return {
            name
            for pattern in (pasted_names(macro) if "##" in macro.text else ())
            for name in filter(pattern.fullmatch, chain(TOPIC_OF_WORD, self.names))
        }

    def _find_topics(self, name: str, steps: int) -> int:
        if macro := self.macros.get(name):
            meanings = [(macro.words | self._pasted_by(macro), macro.text)]
        elif steps == _STEPS_IN_A_LIBRARY:
            return 0
        else:
            steps += len(self.views) > _FILES_OF_A_LIBRARY and name not in self.main.index
            values = [(d.value or d.type).code for d in self.declarations(name)]
            meanings = [(words_of(value), "") for value in values]
            meanings += [(f.words, "") for f in self.functions(name) if self.kind(f) != "kernel"]
        topics = 0
        for words, text in meanings:
            topics |= self.topics(words, text, steps)
            if "64" in words and names_wave_width(name):
                topics |= Topic.WIDTH.value
        # A launch inside a function that is merely called is that function's own business.
        return topics if macro else topics & ~Topic.LAUNCH.value
