"""Looks names up as C++ does: through blocks, templates, classes, bases and namespaces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from waveport.cpp import integers, standard
from waveport.cpp.declarations import Declaration, Declares, Parameter, Statement
from waveport.cpp.functions import Function
from waveport.cpp.limits import MAX_LOOKUPS, UnanalysableError
from waveport.cpp.spelling import Name, Part, TypeSpelling, parse_name, parse_type
from waveport.cpp.symbols import Symbols
from waveport.cpp.templates import arguments_of, specialisation, weight, with_arguments
from waveport.cpp.text import Span
from waveport.cpp.types import ILL_FORMED, UNKNOWN_TYPE, Argument, Constant, Number, Type, builtin
from waveport.lazy import lazy

_DEEPEST_LOOKUP = 40
_HEAVIEST_TYPE = 64  # in template arguments, nested ones too


class Unknown(Enum):
    UNKNOWN = "the project's, but ambiguous or dependent on what is not known"


UNKNOWN = Unknown.UNKNOWN


class Bound(NamedTuple):
    """A template's parameter that is no type, or the value of a standard trait."""

    value: Number | None


class Variable(NamedTuple):
    declaration: Declaration
    scope: "Scope"  # in which its type and value are read

    @property
    def type(self) -> Type:
        if enumeration := self.declaration.enumeration:
            return Type(
                enumeration.name or "int", definition=enumeration if enumeration.name else None
            )
        return self.scope.type(self.declaration.spelled_type)


class Overloads(NamedTuple):
    found: tuple[tuple[Function, "Scope"], ...]  # each with the class or namespace that has it

    @property
    def functions(self) -> list[Function]:
        return [function for function, _ in self.found]


Evaluate = Callable[[str, "Scope"], Number | None]
Meaning = Bound | Variable | Type | Overloads | Unknown | None
_Entity = tuple["Function | Declaration | Bound | Type | Unknown", "Scope"]


@dataclass(eq=False)
class _Shared:
    """What all the scopes of one translation unit have in common."""

    symbols: Symbols
    evaluate: Evaluate
    namespaces: dict[tuple[str, ...], "Namespace"] = field(default_factory=dict)
    classes: dict[object, "Class | None"] = field(default_factory=dict)
    meanings: dict[tuple["Scope", Span, str], Meaning] = field(default_factory=dict)
    aliases: dict[tuple[Declaration, "Scope", tuple[Argument, ...]], Type] = field(
        default_factory=dict
    )
    nameless_types: dict[str, Type] = field(default_factory=dict)
    depth: int = 0
    lookups: int = 0


class Scope:
    """A block, or a template's parameters. Classes and namespaces are scopes too."""

    def __init__(self, shared: _Shared, parent: "Scope | None", at: Span) -> None:
        self._shared = shared
        self.symbols = shared.symbols
        self.parent = parent
        self.at = at
        self.bound: dict[str, Argument] = {}
        self._evaluate: Evaluate = parent._evaluate if parent else shared.evaluate
        self._usings: list[Scope] = []
        self._imports: dict[str, list[_Entity]] = {}

    @staticmethod
    def root(symbols: Symbols, evaluate: Evaluate) -> "Scope":
        """The global namespace. `evaluate` gives the value of an expression's text."""
        shared = _Shared(symbols, evaluate)
        end = len(symbols.main.code)
        shared.namespaces[()] = Namespace(shared, None, Span(symbols.main.file, end, end), ())
        return shared.namespaces[()]

    # Making scopes

    def inner(self, evaluate: Evaluate | None = None, at: Span | None = None) -> "Scope":
        scope = Scope(self._shared, self, at or self.at)
        scope._evaluate = evaluate or self._evaluate
        return scope

    def bind(self, name: str, argument: Argument) -> None:
        self.bound[name] = argument

    def using(self, text: str) -> None:
        """What follows a block's `using`: `namespace a`, or `a::f`."""
        name = parse_name(text.strip().removeprefix("namespace "))
        if name and text.split()[0] == "namespace":
            self._usings += filter(None, [self._scope_named(name)])
        elif name:
            self._imports[name[-1].name] = self._entities(name) or [(builtin(name[-1].name), self)]

    def of(self, entity: Function | Declaration | Statement) -> "Scope":
        """The scope of its text, with every template's arguments unknown."""
        home = self._region(entity.region)
        if isinstance(entity, Statement):
            return home.inner(at=entity.span)
        if isinstance(entity, Declaration):
            return home.unbound(entity.template_parameters, entity.name_span)
        if entity.owner:
            outer = home.unbound(entity.class_parameters, entity.name_span)
            home = outer._scope_named(entity.owner) or outer._primary(entity.owner) or home
            home = home.unbound(entity.class_parameters, entity.name_span)
        return home.unbound(entity.template_parameters, entity.name_span)

    def unbound(self, parameters: Sequence[Parameter], at: Span) -> "Scope":
        scope = self.inner(at=at)
        for parameter in parameters:
            scope.bind(parameter.name, UNKNOWN_TYPE if parameter.is_type else None)
        return scope

    def _region(self, region: Declaration | None) -> "Scope":
        if region is None or region.kind is Declares.NAMESPACE:
            return self._namespace(self.symbols.path_of(region))
        classes = self._shared.classes
        if (known := classes.get(region)) is None:
            known = classes[region] = Class(self.of(region), region, None)
        return known

    def _primary(self, name: Name) -> "Scope | None":
        classes = (e for e, _ in self._entities(name) if isinstance(e, Declaration))
        return next((self._region(each) for each in classes if each.kind is Declares.CLASS), None)

    def _namespace(self, path: tuple[str, ...]) -> "Namespace":
        namespaces = self._shared.namespaces
        if path not in namespaces:
            outer = self._namespace(path[:-1])
            namespaces[path] = Namespace(self._shared, outer, outer.at, path)
        return namespaces[path]

    @property
    def enclosing_class(self) -> "Class | None":
        return self.parent.enclosing_class if self.parent else None

    # Names

    def lookup(self, text: str) -> Meaning:
        """None for a name that the project does not declare. Macros are the caller's to expand."""
        name = parse_name(text)
        return self.meaning(name) if name else UNKNOWN

    def meaning(self, name: Name) -> Meaning:
        """Most names are one word. Past the blocks, that always means the same at one place."""
        word, arguments = name[0]
        if len(name) > 1 or arguments is not None:
            return self._looked_up(name)
        scope, shared = self, self._shared
        while type(scope) is Scope and scope.parent:
            if word in scope.bound:
                value = scope.bound[word]
                return value if isinstance(value, Type) else Bound(value)
            if scope._usings or scope._imports:
                return self._looked_up(name)
            scope = scope.parent
        if type(scope) is Namespace and word not in self.symbols.names:
            return None
        if (key := (scope, self.at, word)) in shared.meanings:
            return shared.meanings[key]
        meaning = self._looked_up(name)
        if not shared.depth:  # inside another lookup, a recursion may have been cut short
            shared.meanings[key] = meaning
        return meaning

    def _looked_up(self, name: Name) -> Meaning:
        shared = self._shared
        shared.lookups += 1
        if shared.lookups > MAX_LOOKUPS:
            raise UnanalysableError(f"needs more than the limit of {MAX_LOOKUPS:,} name lookups")
        if shared.depth > _DEEPEST_LOOKUP:
            return UNKNOWN
        shared.depth += 1
        try:
            if entities := self._entities(name):
                return self._chosen(entities, name[-1])
            return self._standard(name)
        finally:
            shared.depth -= 1

    def member(self, of_type: Type, name: str) -> Meaning:
        """A member of an object of that type, or of what it points to."""
        inside, parsed = self.class_of(of_type), parse_name(name)
        if inside is None or parsed is None:
            return None if of_type.is_known and not of_type.definition else UNKNOWN
        entities = inside._own(parsed[-1].name)
        return self._chosen(entities, parsed[-1]) if entities else UNKNOWN

    def _own(self, name: str) -> list[_Entity]:
        if name in self.bound:
            value = self.bound[name]
            return [(value if isinstance(value, Type) else Bound(value), self)]
        return self._imports.get(name) or [e for used in self._usings for e in used._own(name)]

    def _entities(self, name: Name) -> list[_Entity]:
        if len(name) == 1:
            return self._unqualified(name[0].name)
        if self._is_a_librarys(name):
            return []
        if inside := self._scope_named(name[:-1]):
            return inside._own(name[-1].name)
        owner = self.meaning(name[:-1])
        if isinstance(owner, Type) and not owner.definition and owner.is_known:
            if name[-1].name == "value" and (value := standard.value_of(owner)):
                return [(Bound(value), self)]
            owner = None  # an alias of a library's type
        return [] if owner is None else [(UNKNOWN, self)]

    def _is_a_librarys(self, name: Name) -> bool:
        """As `torch::ScalarType::Half`, of which no part need be looked up."""
        first, symbols = name[0].name, self.symbols
        if not first or first in symbols.names or any(part.arguments for part in name):
            return False
        parts = (part.name for part in name)
        return not self._unqualified(first) and symbols.namespaces_of_macros.isdisjoint(parts)

    def _unqualified(self, name: str) -> list[_Entity]:
        """What is declared further down counts only where nothing is declared above."""
        is_declared = name in self.symbols.names
        later: list[_Entity] = []
        scope: Scope | None = self
        while scope and (is_declared or not isinstance(scope, Namespace)):
            found = scope._own(name)
            if found and isinstance(scope, Namespace):
                later = later or found
                found = self._visible(found)
            if found:
                return found
            scope = scope.parent
        return later

    def _visible(self, found: list[_Entity]) -> list[_Entity]:
        above: list[_Entity] = []
        below: list[_Entity] = []
        for each in found:
            (above if self._sees(each[0]) else below).append(each)
        if not (above and below):
            return above
        declared = {f.signature for f, _ in above if isinstance(f, Function)}
        return above + [each for each in below if _completes(each[0], declared)]

    def _sees(self, entity: object) -> bool:
        if not isinstance(entity, Function | Declaration) or not self.at.file.path:
            return True
        return entity.name_span == self.at or self.symbols.precedes(entity.name_span, self.at)

    def _scope_named(self, name: Name) -> "Scope | None":
        """The namespace, class or enumeration that stands before a `::`."""
        last = name[-1]
        if not last.name:
            return self._namespace(())
        name = (*name[:-1], Part(self.symbols.renamed(last.name), last.arguments))
        entities = self._entities(name)
        if not entities and last.name in self.symbols.namespaces_of_macros:
            return self._namespace(())  # its braces are in macros, so its members seem global
        for entity, _ in entities:
            if isinstance(entity, Declaration) and entity.kind is Declares.NAMESPACE:
                return self._namespace(self.symbols.path_of(entity))
        meaning = self.meaning(name) if entities else None
        return self.class_of(meaning) if isinstance(meaning, Type) else None

    def _chosen(self, entities: list[_Entity], part: Part) -> Meaning:
        """The one meaning of what a lookup found."""
        declared = [(e, home) for e, home in entities if isinstance(e, Declaration)]
        functions = tuple((e, home) for e, home in entities if isinstance(e, Function))
        if functions:
            return Overloads(functions)
        first, home = entities[0]
        if not isinstance(first, Declaration):
            assert not isinstance(first, Function)
            return first
        general = [each for each in declared if each[0].specialised_for is None] or declared
        complete = [e for e in general if e[0].kind is not Declares.FORWARD]
        complete = [e for e in complete if e[0].value] or complete or general[:1]
        chosen, home = complete[0]
        if chosen.kind is Declares.NAMESPACE:
            return Type(chosen.name, definition=chosen, home=home)
        if len({_spelling(each) for each, _ in complete}) > 1:
            return UNKNOWN
        if self.symbols.has_rival(chosen.name_span):
            return UNKNOWN
        # A forward declaration may hold the defaults.
        listed = max((each.template_parameters for each, _ in general), key=_defaults)
        arguments = arguments_of(self, part.arguments or (), listed, home, chosen.name_span)
        if weight(arguments, _HEAVIEST_TYPE) > _HEAVIEST_TYPE:
            return UNKNOWN
        if chosen.kind is Declares.VARIABLE:
            forms = [each for each, _ in declared if each.specialised_for is not None]
            form = specialisation(home, chosen, forms, arguments)
            return Variable(*form) if form else UNKNOWN
        if chosen.kind is Declares.ALIAS:
            return home._aliased(chosen, arguments)
        return Type(chosen.name, arguments, definition=chosen, home=home)

    def _aliased(self, alias: Declaration, arguments: tuple[Argument, ...]) -> Type:
        """Remembered, as each alias of a traits class tends to name the earlier ones many times."""
        aliases, key = self._shared.aliases, (alias, self, arguments)
        if key not in aliases:
            aliases[key] = with_arguments(self, alias, arguments).type(alias.spelled_type)
        return aliases[key]

    def _standard(self, name: Name) -> Meaning:
        """`std::is_same_v<A, B>`, `std::conditional<…>::type` and the like."""
        trait = name[-2] if len(name) > 1 and name[-1].name in ("type", "value") else name[-1]
        if not trait.arguments or not standard.knows(trait.name):
            return None
        if trait is name[-1] and not trait.name.endswith(("_t", "_v")):
            return None
        result = standard.apply(trait.name, [self.argument(text) for text in trait.arguments])
        return result if isinstance(result, Type) else Bound(result)

    # Templates

    def argument(self, text: str, is_type: bool | None = None) -> Argument:
        """A template's argument. `is_type` is None where the template is not known."""
        if number := integers.literal(text):
            return self._evaluate(text, self) or Constant(number[0])
        name = parse_name(text)
        meaning = self.meaning(name) if name and not is_type else None
        if isinstance(meaning, Bound):
            return meaning.value
        if is_type or isinstance(meaning, Type):
            return self.type(text)
        if is_type is None and not isinstance(meaning, Variable):
            named = self.type(text) if name or standard.spells_type(text) else UNKNOWN_TYPE
            if named.is_builtin or named.is_indirect or named.definition:
                return named
            value = self._evaluate(text, self)
            return named if named.is_known and (not value or value.number is None) else value
        return self._evaluate(text, self)

    # Types

    def type(self, text: str) -> Type:
        """Without a name in it, a text means the same in every scope."""
        if known := self._shared.nameless_types.get(text):
            return known
        spelled = parse_type(text)
        found = self._type(spelled)
        if spelled and not spelled.extents and (spelled.fundamental or not spelled.names):
            self._shared.nameless_types[text] = found
        return found

    def _type(self, spelled: TypeSpelling | None) -> Type:
        if spelled is None:
            return UNKNOWN_TYPE
        if spelled.fundamental:
            found = builtin(" ".join(spelled.fundamental))
        elif len(spelled.names) == 1:
            found = self._type_named(spelled.names[0]) or UNKNOWN_TYPE
        else:
            named = [each for each in map(self._type_named, spelled.names) if each]
            sure = [each for each in named if each.is_builtin or each.definition]
            found = (sure or named or [UNKNOWN_TYPE])[-1]
        if found is ILL_FORMED:
            return found
        extents = found.extents
        for each in reversed(spelled.extents):
            value = self._evaluate(each, self) if each else None
            extents = (value.number if value else None, *extents)
        return Type(
            found.name,
            found.arguments,
            found.pointers + spelled.pointers,
            extents,
            found.is_const or (spelled.is_const and not found.pointers),
            found.is_volatile or spelled.is_volatile,
            found.is_reference or spelled.is_reference,
            found.definition,
            found.home,
        )

    def _type_named(self, name: Name) -> Type | None:
        """None for a macro that stands for specifiers alone."""
        last = name[-1]
        macro = self.symbols.macro(last.name, self.at) if len(name) == 1 else None
        if macro and macro.parameters is None and last.name not in macro.words:
            spelled = parse_type(macro.body.code)
            if spelled and not spelled.names and not spelled.fundamental:
                return None
            if not self.symbols.is_certain(macro.name_span) or self._shared.depth > _DEEPEST_LOOKUP:
                return UNKNOWN_TYPE
            listed = "" if last.arguments is None else f"<{','.join(last.arguments)}>"
            self._shared.depth += 8
            try:
                return self.type(macro.body.code + listed)
            finally:
                self._shared.depth -= 8
        meaning = self.meaning(name)
        if isinstance(meaning, Type):
            return meaning
        if meaning is not None or last.name == "auto":
            return UNKNOWN_TYPE
        if last.arguments is None:
            return builtin(last.name)
        return Type(last.name, tuple(map(self.argument, last.arguments)))

    def class_of(self, of_type: Type) -> "Scope | None":
        """The members of a class, in the specialisation that its arguments select."""
        definition, home = of_type.definition, of_type.home
        if definition is None or home is None:
            return None
        if definition.kind is Declares.NAMESPACE:
            return self._namespace(self.symbols.path_of(definition))
        if isinstance(home, Class) and home.definition is definition:  # its own name, inside it
            return home
        key = (definition, home, of_type.arguments)
        classes = self._shared.classes
        if key not in classes:
            classes[key] = None  # ends recursion
            forms = [
                each
                for each, _ in home._own(definition.name)
                if isinstance(each, Declaration) and each.specialised_for is not None
            ]
            chosen = specialisation(home, definition, forms, of_type.arguments)
            if chosen and chosen[0].kind is not Declares.FORWARD:
                classes[key] = Class(chosen[1], chosen[0], of_type.arguments)
        return classes[key]

    def _imported(self, found: Sequence[Function | Declaration]) -> Iterator[_Entity]:
        for each in found:
            if isinstance(each, Function) or each.kind is not Declares.IMPORT:
                yield each, self
            elif name := parse_name(each.type.code):
                yield from self.inner(at=each.name_span)._entities(name)


class Namespace(Scope):
    def __init__(
        self, shared: _Shared, outer: Scope | None, at: Span, path: tuple[str, ...]
    ) -> None:
        super().__init__(shared, outer, at)
        self.path = path
        self._members: dict[str, list[_Entity]] = {}
        self._nominated: list[Namespace] | None = None

    def _own(self, name: str) -> list[_Entity]:
        if name not in self.symbols.names:
            return []
        spaces = [self]
        for space in spaces:  # `using namespace` is transitive
            spaces += [used for used in space._used() if used not in spaces]
        return [entity for space in spaces for entity in space._declared(name)]

    def _declared(self, name: str) -> list[_Entity]:
        if name not in self._members:
            self._members[name] = []  # ends recursion
            here = [e for e in self.symbols.named(name) if self.symbols.home_of(e) == self.path]
            self._members[name] = list(self._imported(here))
        return self._members[name]

    def _used(self) -> list["Namespace"]:
        if self._nominated is None:
            self._nominated = []
            for text in self.symbols.using_directives.get(self.path, ()):
                used = self._scope_named(name) if (name := parse_name(text)) else None
                if isinstance(used, Namespace):
                    self._nominated.append(used)
        return self._nominated


class Class(Scope):
    """One specialisation of a class, or an enumeration. `arguments` is None inside a template."""

    def __init__(
        self, template: Scope, definition: Declaration, arguments: Sequence[Argument] | None
    ) -> None:
        super().__init__(template._shared, template, definition.name_span)
        self.definition = definition
        self.template_arguments = arguments
        self._members: dict[str, list[_Entity]] = {}

    @property
    def enclosing_class(self) -> "Class":
        return self

    @property
    def own_type(self) -> Type:
        arguments = tuple(self.template_arguments or ())
        return Type(self.definition.name, arguments, definition=self.definition, home=self)

    @lazy
    def bases(self) -> list[Type]:
        assert self.parent
        return [self.parent.type(text) for text in self.definition.bases]

    @property
    def constructors(self) -> Overloads:
        name = self.definition.name
        found = [f for f in self.symbols.functions(name) if self._has(f)]
        return Overloads(tuple((f, self) for f in found if "~" not in f.text(f.specifiers)))

    def _own(self, name: str) -> list[_Entity]:
        if name not in self._members:
            self._members[name] = []  # ends recursion
            self._members[name] = self._find(name)
        return self._members[name]

    def _find(self, name: str) -> list[_Entity]:
        definition = self.definition
        if name == definition.name:
            return [] if definition.template else [(self.own_type, self)]
        if here := [each for each in self.symbols.named(name) if self._has(each)]:
            return list(self._imported(here))
        if self._shared.depth > _DEEPEST_LOOKUP:
            return [(UNKNOWN, self)]
        self._shared.depth += 1
        try:
            return [each for base in self.bases for each in self._inherited(base, name)]
        finally:
            self._shared.depth -= 1

    def _inherited(self, base: Type, name: str) -> list[_Entity]:
        if inside := self.class_of(base):
            return inside._own(name)
        value = standard.value_of(base) if name == "value" else None
        return [(Bound(value), self)] if value else []

    def _has(self, entity: Function | Declaration) -> bool:
        definition = self.definition
        if isinstance(entity, Function) and entity.owner:
            return self.symbols.home_of(entity) == self.symbols.path_of(definition)
        if isinstance(entity, Declaration) and entity.enumeration is definition:
            return True
        region = entity.region
        while region and region is not definition and region.is_transparent:
            region = region.region
        return region is definition


def _completes(entity: object, signatures: set[tuple[str, ...]]) -> bool:
    """Whether it is the definition or a specialisation of something that is declared above."""
    if isinstance(entity, Function):
        return entity.signature in signatures or entity.specialised_for is not None
    return isinstance(entity, Declaration) and entity.kind is Declares.CLASS


def _spelling(declaration: Declaration) -> object:
    """The same for a declaration that is repeated, as in two headers."""
    if declaration.kind in (Declares.CLASS, Declares.ENUMERATION) or declaration.enumeration:
        return declaration
    return (declaration.value or declaration.type).code


def _defaults(parameters: list[Parameter]) -> int:
    return sum(parameter.default is not None for parameter in parameters)
