"""A function as its head describes it: name, owner, template and parameters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from waveport.cpp.brackets import closer, opening_angle, split_arguments
from waveport.cpp.declarations import Declaration, Parameter, parameters_in
from waveport.cpp.spelling import Name, parse_name
from waveport.cpp.text import Range, Span, words_of
from waveport.cpp.types import VECTOR_NAMES
from waveport.lazy import lazy

if TYPE_CHECKING:
    from waveport.cpp.outline import PreprocessedFile

_ASM_VOLATILE = re.compile(r"asm\s+volatile")  # says nothing about memory that others write
_INITIALISER = re.compile(r"(\w+)\s*[({](.+)[)}]", re.DOTALL)
_UPDATES = frozenset(f"operator{symbol}=" for symbol in "+-*/")
_LAST_WORD = re.compile(r"\s*(\w+)")  # of reversed text
_NO_PART_OF_A_SIGNATURE = re.compile(r"\bconst\b|\b\w*(?i:restrict)\w*|\w+::|\s")


def name_before(code: str, start: int, end: int) -> Range | None:
    """The `f` of a text that ends in `f` or `f<…>`."""
    end = start + len(code[start:end].rstrip())
    if code[end - 1 : end] == ">":
        end = opening_angle(code, end - 1) or start
    word = _LAST_WORD.match(code[max(start, end - 200) : end][::-1])
    return (end - word.end(), end - word.start(1)) if word else None


@dataclass(eq=False)
class Function:
    view: "PreprocessedFile"
    name: str
    name_span: Span
    span: Span
    templates: list[Span]  # what stands inside each `template <…>`, the outermost first
    specifiers: Span  # qualifiers, return type and owner
    parameter_list: Span  # without the brackets
    body: Span  # with the braces; empty for a prototype
    region: Declaration | None  # the class or namespace around it

    def text(self, span: Span) -> str:
        return self.view.code[span.start : span.end]

    @property
    def has_body(self) -> bool:
        return self.body.end > self.body.start

    @property
    def scope(self) -> Range | None:
        return self.region.head if self.region else None

    @lazy
    def _owner_start(self) -> int:
        code, (_, start, end) = self.view.code, self.specifiers
        while (before := code[start:end].rstrip("~ \t\r\n")).endswith("::"):
            name = name_before(code, start, start + len(before) - 2)
            if name is None:
                break
            end = name[0]
        return end

    @lazy
    def owner(self) -> Name:
        """The `A<T>` of a definition `A<T>::f` that stands outside its class or namespace."""
        written = self.view.code[self._owner_start : self.specifiers.end]
        return parse_name(written.rstrip(":~ \t\r\n")) or ()

    @lazy
    def qualified_name(self) -> str:
        around = self.region.path if self.region else ()
        return "::".join([*around, *(part.name for part in self.owner), self.name])

    @property
    def template(self) -> Span | None:
        """Its own, and not that of its class."""
        of_classes = sum(part.arguments is not None for part in self.owner)
        return self.templates[-1] if len(self.templates) > of_classes else None

    @lazy
    def specialised_for(self) -> tuple[str, ...] | None:
        """The arguments of `template <> f<…>`."""
        code, end = self.view.code, self.parameter_list.start
        opening = code.find("<", self.name_span.end, end)
        if opening >= 0 and (last := closer(code, opening, end)):
            return tuple(code[slice(*part)] for part in split_arguments(code, opening + 1, last))
        return () if self.template and not self.template_parameters else None

    @lazy
    def return_type(self) -> str:
        code = self.view.code
        trailing = code[self.parameter_list.end : self.body.start].partition("->")[2]
        return trailing or code[self.specifiers.start : self._owner_start]

    @lazy
    def words(self) -> frozenset[str]:
        text = self.text(self.span)
        return words_of(_ASM_VOLATILE.sub("asm", text) if "volatile" in text else text)

    @property
    def seems_to_run_on_threads(self) -> bool:
        text = self.text(self.span)
        is_likely = ("threadIdx" in text or "__shared__" in text) and "<<<" not in text
        return is_likely and not self.words.isdisjoint(("threadIdx", "__shared__"))

    @lazy
    def specifier_words(self) -> frozenset[str]:
        return words_of(self.text(self.specifiers))

    @lazy
    def parameters(self) -> list[Parameter]:
        return parameters_in(self.view.code, self.parameter_list)

    @lazy
    def template_parameters(self) -> list[Parameter]:
        return parameters_in(self.view.code, self.template) if self.template else []

    @lazy
    def class_parameters(self) -> list[Parameter]:
        """Those of its class, where it is defined outside it."""
        outer = self.templates[:-1] if self.template else self.templates
        return [each for listed in outer for each in parameters_in(self.view.code, listed)]

    @lazy
    def signature(self) -> tuple[str, ...]:
        """The same for a prototype and its definition, if both spell their types alike."""
        numbered = {each.name: f"${at}" for at, each in enumerate(self.template_parameters)}
        spelled = [*(each.type for each in self.parameters), *(self.specialised_for or ())]
        renamed = (re.sub(r"\w+", lambda m: numbered.get(m[0], m[0]), text) for text in spelled)
        return str(len(numbered)), *(_NO_PART_OF_A_SIGNATURE.sub("", text) for text in renamed)

    @property
    def initialisers(self) -> Iterator[tuple[str, Span]]:
        """Each `member(value)` between a constructor's parameters and its body."""
        code, end = self.view.code, self.body.start
        colon = code.find(":", self.parameter_list.end, end)
        for part in split_arguments(code, colon + 1, end) if colon >= 0 else ():
            if match := _INITIALISER.fullmatch(code, *part):
                yield match[1], Span(self.view.file, *match.span(2))

    @lazy
    def size(self) -> int:
        """In statements and calls, so that layout, names and comments do not count."""
        body = self.text(self.body)
        return body.count(";") + body.count("(")

    def uses(self, parameter: str) -> bool:
        return parameter in words_of(self.view.code[self.parameter_list.end : self.body.end])

    def takes(self, count: int) -> bool:
        return sum(p.default is None for p in self.parameters) <= count <= len(self.parameters)


def updated_vector(function: Function) -> str | None:
    """The `float3` of a free `operator+=(float3&, float3)` or its kin, which HIP has itself."""
    if function.name not in _UPDATES or function.scope or len(function.parameters) != 2:
        return None
    first, second = (words_of(each.type) - {"const"} for each in function.parameters)
    return min(first) if first == second and len(first) == 1 and first <= VECTOR_NAMES else None
