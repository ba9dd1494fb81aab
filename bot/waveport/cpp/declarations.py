"""What a statement outside any function declares. It is parsed when a name in it is asked for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from waveport.cpp.brackets import closing, split_arguments
from waveport.cpp.nodes import parse
from waveport.cpp.spelling import FUNDAMENTAL_WORDS, SPECIFIERS, parse_name, without_attributes
from waveport.cpp.text import Range, Span, blank, words_of
from waveport.lazy import lazy

if TYPE_CHECKING:
    from waveport.cpp.functions import Function
    from waveport.cpp.outline import PreprocessedFile

_PARAMETER = re.compile(r"(?P<type>.*?)(?<!\w)(?P<name>[A-Za-z_]\w*)\s*(?P<array>\[.*)?", re.DOTALL)
_ARRAY_REFERENCE = re.compile(r"\(\s*&\s*(\w+)\s*\)\s*\[")  # read as the array itself
_DEFAULT = re.compile(r"(?<![=!<>])=(?!=)")
_TYPE_PARAMETER = re.compile(r"\s*(?:template\s*<.*>\s*)?(?:typename|class)[\s.]*", re.DOTALL)
_ACCESS = re.compile(r"\b(?:public|private|protected)\s*:(?!:)")
_USING = re.compile(r"\b(using\s+namespace|using|namespace)\s+(?:(\w+)\s*=)?")
# Specifiers that the grammar does not know: `__constant__`, or a macro before a type and a name.
_ODD_SPECIFIER = re.compile(
    r"\b__\w+__\b|\b_Complex\b|\b[A-Z_][A-Z0-9_]*\b(?:\([^()]*\))?(?=\s+[\w:]+[\s*&<]+\w)"
)
_DECLARED = re.compile(r"\b([A-Za-z_]\w*+)\s*+(?:[=\[{,}(<]|:(?!:)|$)")
_MAY_DEFINE = re.compile("const|CONST|enum|using|typedef")
_INSTANTIATION = re.compile(r"(?:extern\s+)?template\b(?!\s*<)")
_FORWARD = re.compile(r"\s*(?:struct|class|union)\s+(\w+)\s*")
_ENUMERATION = re.compile(r"\benum\b(?:\s+(?:class|struct)\b)?\s*(\w*)[^{]*(?=\{)")
_ENUMERATOR = re.compile(r"(\w+)[^=]*(?:=(.+))?", re.DOTALL)
_WORD = re.compile(r"\s*(\w*)")
_LONGEST_PARSED = 20_000
_WRAPPER = "struct _{"


class Parameter(NamedTuple):
    name: str
    type: str
    default: Span | None

    @property
    def is_type(self) -> bool:
        """A template's `typename T`."""
        return _declares_a_type(self.type)

    @property
    def is_pack(self) -> bool:
        return "..." in self.type


@lru_cache(maxsize=1024)
def _declares_a_type(specifiers: str) -> bool:
    return bool(_TYPE_PARAMETER.fullmatch(specifiers))


def parameters_in(code: str, listed: Span) -> list[Parameter]:
    found = []
    for start, end in split_arguments(code, listed.start, listed.end):
        equals = _DEFAULT.search(code, start, end)
        declared = code[start : equals.start() if equals else end].strip()
        default = Span(listed.file, equals.end(), end) if equals else None
        if declared != "void":
            found.append(Parameter(*_name_and_type(declared[-300:]), default))
    return found


@lru_cache(maxsize=4096)
def _name_and_type(declared: str) -> tuple[str, str]:
    match = _PARAMETER.fullmatch(_ARRAY_REFERENCE.sub(r" \1[", declared))
    if match and _is_named(match["type"], match["name"]):
        return match["name"], match["type"] + "*" * bool(match["array"])
    return "", declared


def _is_named(before: str, word: str) -> bool:
    """False for `unsigned int`, `const T` and `a::B`, whose last word is part of the type."""
    has_type = before.split() not in ([], ["const"]) and not before.rstrip().endswith("::")
    return has_type and word not in FUNDAMENTAL_WORDS and word not in SPECIFIERS


class Declares(Enum):
    VARIABLE = auto()  # also a constant, an enumerator or a data member
    ALIAS = auto()  # of a type or a namespace
    IMPORT = auto()  # `using a::f`
    CLASS = auto()
    FORWARD = auto()  # `struct A;`
    ENUMERATION = auto()
    NAMESPACE = auto()


@dataclass(eq=False)
class Declaration:
    view: "PreprocessedFile"
    kind: Declares
    name: str  # empty for an anonymous class or namespace
    name_span: Span
    type: Span  # a variable's specifiers, what an alias stands for, or a class's head
    region: "Declaration | None"  # the class or namespace around it
    value: Span | None = None
    declarator: str = ""  # what follows the specifiers, without the name: `*`, `[N]`, `:3`
    template: Span | None = None
    specialised_for: tuple[str, ...] | None = None
    bases: tuple[str, ...] = ()
    enumeration: "Declaration | None" = None  # of an enumerator
    previous: "Declaration | None" = None  # the enumerator before it
    statements: list["Statement"] = field(default_factory=list)  # of a class
    methods: list["Function"] = field(default_factory=list)
    end: int = 0  # of a class: past its closing brace

    @lazy
    def path(self) -> tuple[str, ...]:
        """The names by which its members are reached from outside."""
        around = self.region.path if self.region else ()
        return around if self.is_transparent else (*around, self.name)

    @lazy
    def template_parameters(self) -> list[Parameter]:
        return parameters_in(self.view.code, self.template) if self.template else []

    @lazy
    def specifier_words(self) -> frozenset[str]:
        return words_of(self.view.code[self.type.start : self.type.end])

    @lazy
    def spelled_type(self) -> str:
        return f"{self.view.code[self.type.start : self.type.end]} {self.declarator}"

    @property
    def is_member(self) -> bool:
        return self.region is not None and self.region.kind is Declares.CLASS

    @property
    def is_static(self) -> bool:
        """False for a data member, of which each object has its own."""
        return not self.is_member or bool(self.enumeration) or "static" in self.specifier_words

    @lazy
    def is_constant(self) -> bool:
        if self.kind is not Declares.VARIABLE or self.enumeration:
            return self.kind is Declares.VARIABLE
        fixed = any("const" in word.lower() for word in self.specifier_words - {"__constant__"})
        return fixed and self.is_static and self.value is not None

    @property
    def is_transparent(self) -> bool:
        """Whether its members are also members of what is around it."""
        if self.kind is Declares.ENUMERATION:
            return self.specifier_words.isdisjoint(("class", "struct"))
        return not self.name or "inline" in self.specifier_words

    @property
    def scope(self) -> Range | None:
        return self.region.head if self.region else None

    @property
    def head(self) -> Range | None:
        if self.kind is not Declares.CLASS:
            return None
        return (
            self.view.code.rfind("template", 0, self.template.start)
            if self.template
            else self.type.start
        ), self.type.end


@dataclass(eq=False)
class Statement:
    view: "PreprocessedFile"
    span: Span  # without its `;`
    region: Declaration | None

    @property
    def text(self) -> str:
        return self.view.code[self.span.start : self.span.end]

    @lazy
    def prototype(self) -> "Function | None":
        return self.view.prototype(self)

    @property
    def entities(self) -> "Sequence[Function | Declaration]":
        return [self.prototype] if self.prototype else self.declarations

    def named(self, name: str) -> Iterator["Function | Declaration"]:
        if self.prototype is None:
            yield from (each for each in self.declarations if each.name == name)
        elif self.prototype.name == name and not self.is_instantiation:
            yield self.prototype

    @lazy
    def definitions(self) -> dict[str, Declaration]:
        """Its constants, enumerators and aliases, by name."""
        if not _MAY_DEFINE.search(self.text) or self.prototype:
            return {}
        return {d.name: d for d in self.declarations if d.is_constant or d.kind is Declares.ALIAS}

    @property
    def is_instantiation(self) -> bool:
        return bool(_INSTANTIATION.match(self.text))

    def candidate_names(self) -> set[str]:
        """Quickly, a few more names than it declares."""
        code, (_, start, end) = self.view.code, self.span
        if end - start > _LONGEST_PARSED:
            end = start + 300
        return set(_DECLARED.findall(code, start, end))

    @lazy
    def declarations(self) -> list[Declaration]:
        code, (file, start, end) = self.view.code, self.span
        for access in _ACCESS.finditer(code, start, min(end, start + 200)):
            start = access.end()
        start, templates = self.view.after_templates(start, end)
        template = templates[-1] if templates else None
        if using := _USING.search(code, start, end):
            return list(self._using(using, Span(file, using.end(), end), template))
        if forward := _FORWARD.fullmatch(code, start, end):
            name = Span(file, *forward.span(1))
            declared = Declaration(self.view, Declares.FORWARD, forward[1], name, name, self.region)
            declared.template = template
            return [declared]
        if enumeration := _ENUMERATION.search(code, start, end):
            return list(self._enumeration(enumeration))
        text = code[start:end]
        if len(text) > _LONGEST_PARSED:  # a table, whose entries are of no use
            text = text[:300].partition("=")[0]
        text = without_attributes(text).replace("\\", " ")
        node = _member_in(text) or _member_in(_ODD_SPECIFIER.sub(lambda m: blank(m[0]), text))
        found = list(_Reader(self, start).declared_by(node)) if node else []
        for declaration in found:
            declaration.template = template
        return found

    def _enumeration(self, head: re.Match[str]) -> Iterator[Declaration]:
        view, (file, _, end) = self.view, self.span
        body_end = closing(view.code, head.end(), end)
        alias = _WORD.match(view.code, body_end, end) if "typedef" in self.text else None
        name, spelled = Span(file, *(alias or head).span(1)), Span(file, *head.span())
        yield (
            whole := Declaration(view, Declares.ENUMERATION, name.code, name, spelled, self.region)
        )
        previous = None
        for part in split_arguments(view.code, head.end() + 1, body_end - 1):
            if item := _ENUMERATOR.match(view.code, *part):
                name = Span(file, *item.span(1))
                no_type = name._replace(end=name.start)
                each = Declaration(view, Declares.VARIABLE, item[1], name, no_type, self.region)
                each.value = Span(file, *item.span(2)) if item[2] else None
                each.enumeration, each.previous = whole, previous
                yield (previous := each)

    def _using(
        self, using: re.Match[str], target: Span, template: Span | None
    ) -> Iterator[Declaration]:
        if using[2]:
            name = Span(target.file, *using.span(2))
            alias = Declaration(self.view, Declares.ALIAS, using[2], name, target, self.region)
            alias.template = template
            yield alias
        elif using[1] == "using":
            for part in split_arguments(self.view.code, target.start, target.end):
                span = Span(target.file, *part)
                if imported := parse_name(span.code):
                    kind, word = Declares.IMPORT, imported[-1].name
                    yield Declaration(self.view, kind, word, span, span, self.region)


def _member_in(text: str) -> Node | None:
    """The syntax of a declaration, read as a class's member, which allows every form."""
    root = parse(f"{_WRAPPER}{text};}};".encode("ascii", "replace"))
    body = root.children[0].child_by_field_name("body")
    node = body.named_child(0) if body and body.named_child_count == 1 else None
    # An error in the initialiser, such as an unknown macro's, leaves the name and type sound.
    value = node.child_by_field_name("default_value") if node else None
    sound = node and not any(part.has_error for part in node.children if part != value)
    return node if sound else None


class _Reader:
    """Turns one statement's syntax into declarations at their places in the file."""

    def __init__(self, statement: Statement, start: int) -> None:
        self._view, self._region = statement.view, statement.region
        self._start, self._shift = start, start - len(_WRAPPER)

    def _span(self, start: int, end: int) -> Span:
        return Span(self._view.file, start + self._shift, end + self._shift)

    def _declaration(self, kind: Declares, name: Span, of_type: Span) -> Declaration:
        return Declaration(self._view, kind, name.code, name, of_type, self._region)

    def declared_by(self, node: Node) -> Iterator[Declaration]:
        declarators = node.children_by_field_name("declarator")
        is_alias = node.type == "type_definition"
        if not declarators or node.type not in ("field_declaration", "type_definition"):
            return
        of_type = self._span(self._start - self._shift, declarators[0].start_byte)
        for declarator in declarators:
            kind = Declares.ALIAS if is_alias else Declares.VARIABLE
            if declaration := self._declared(declarator, kind, of_type):
                yield declaration

    def _declared(self, declarator: Node, kind: Declares, of_type: Span) -> Declaration | None:
        inner, arguments = declarator, None
        while inner.named_child_count:
            if inner.type == "function_declarator" and kind is Declares.VARIABLE:
                return None
            arguments = inner.child_by_field_name("arguments") or arguments
            named = inner.child_by_field_name("declarator") or inner.child_by_field_name("name")
            inner = named or inner.named_children[-1]
        name, whole = self._span(*inner.byte_range), self._span(*declarator.byte_range)
        declaration = self._declaration(kind, name, of_type)
        code = self._view.code
        if arguments:
            _, start, end = self._span(*arguments.byte_range)
            listed = split_arguments(code, start + 1, end - 1)
            declaration.specialised_for = tuple(code[slice(*part)] for part in listed)
        else:
            declaration.declarator = code[whole.start : name.start] + code[name.end : whole.end]
        after = declarator.next_sibling
        after = after.next_sibling if after and after.type == "=" else after
        if after and after.type == "bitfield_clause":
            declaration.declarator += ":"
        elif after and after.is_named:
            braced = after.type == "initializer_list" and after.named_child_count == 1
            declaration.value = self._span(after.start_byte + braced, after.end_byte - braced)
        return declaration
