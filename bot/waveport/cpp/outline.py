"""Finds functions, classes and namespaces by their braces, so that few need a parse."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from waveport.cpp.brackets import closer, closing, split_arguments
from waveport.cpp.declarations import Declaration, Declares, Parameter, Statement
from waveport.cpp.directives import Directives
from waveport.cpp.functions import Function, name_before
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.spelling import ATTRIBUTE_WORDS, without_attributes
from waveport.cpp.text import Range, Span, blank_ranges, words_of
from waveport.lazy import lazy
from waveport.vendors.vocabulary import CAPABILITY_WORDS

__all__ = ["Function", "FunctionSpan", "Kind", "Outline", "Parameter", "PreprocessedFile"]

Kind = Literal["kernel", "device", "host"]
_Head = tuple[int, int, int, int]  # where a function's name starts and ends, and its parameters

_MOST_GROUPS_IN_A_STATEMENT = 1_000  # of braces, side by side and outside any other
_LONGEST_MACRO_USE = 5_000
_BOUNDARY = re.compile(r"[{};]")
_TEMPLATE = re.compile(r"template(?<!\wtemplate)\s*<")
_SCOPE = re.compile(r'\b(?:namespace|struct|class|union)\b|\bextern\s*"')
_CLASS_OR_NAMESPACE = re.compile(r"\b(?:namespace|struct|class|union)\b")
_INITIALISERS = re.compile(r"\s*:(?!:)")
# Where a `<` that compares has left the brackets unbalanced, as in `enable_if_t<N < 64, int> = 0>`.
_END_OF_A_TEMPLATE = re.compile(r">(?=\s*+[A-Za-z_][^=;{}()]{0,500}+(?:\(|$))")
_CALL_LIKE = re.compile(
    r"operator(?<!\woperator)\b\s*(?:\(\s*\)|[^\s(][^(]{0,40}?)\s*(?=\()|=|\(|<"
)
_NOT_A_NAME = frozenset({*ATTRIBUTE_WORDS, "decltype", "noexcept", "requires", "static_assert"})
_CALL = re.compile(r"\s*+([A-Za-z_]\w*+)\s*+\(")
_ENUM = re.compile(r"\benum\b")
_NAMESPACE = re.compile(r"(?:\binline\s+)?\bnamespace\b([\w\s:]*)$")
_NAMESPACE_ALIAS = re.compile(r"namespace(?<!\wnamespace)\s+(\w+)\s*=\s*(?:::)?(\w+)\s*;")
_NAMESPACE_NAME = re.compile(r"(?!inline\b)\b\w+")
_CLASS = re.compile(
    r"\b(?:struct|class|union)\b(?:\s*[A-Z_]\w*\s*\([^()]*\))?"
    r"(?:\s*(?!final\b)(\w+)(?:\s*::)?)*\s*"
)
_CLASS_TAIL = re.compile(r"\s*(?:final\s*)?(?::(.*))?", re.DOTALL)
_NAME_AFTER_CLASS = re.compile(r"\s*(?:__attribute__\s*\(\(.{0,80}?\)\)\s*)?(\w+)\s*[;,\[]")


@dataclass(frozen=True)
class FunctionSpan:
    name: str
    kind: Kind
    line: int
    end_line: int


@dataclass(frozen=True)
class Outline:
    """What a review needs to know of a file besides its findings."""

    view: "PreprocessedFile"
    macros: tuple[Macro, ...]
    functions: tuple[FunctionSpan, ...]
    includes: tuple[tuple[str, int], ...]
    ignores: tuple[tuple[int, str], ...]


class MacroUse(NamedTuple):
    """A call that stands where a declaration is due, outside any class."""

    name: str
    span: Span
    namespace: Declaration | None


class PreprocessedFile:
    """A file without the branches that one pass leaves out."""

    def __init__(self, directives: Directives, dead: tuple[Range, ...], deadline: Deadline) -> None:
        self.file = directives.file
        self.live = blank_ranges(self.file.masked, dead)
        self.code = blank_ranges(self.live, directives.ranges)
        self.functions: list[Function] = []
        self.statements: list[Statement] = []
        self.regions: list[Declaration] = []  # classes and namespaces
        self.macro_uses: list[MacroUse] = []
        self._outline(deadline)

    @lazy
    def words(self) -> frozenset[str]:
        return words_of(self.live)

    @lazy
    def functions_by_name(self) -> dict[str, list[Function]]:
        named: dict[str, list[Function]] = {}
        for function in self.functions:
            named.setdefault(function.name, []).append(function)
        return named

    @lazy
    def index(self) -> dict[str, list[Function | Declaration | Statement]]:
        """By name: what has that name, and the statements that may declare it."""
        named: dict[str, list[Function | Declaration | Statement]] = {}
        for function in self.functions:
            named.setdefault(function.name, []).append(function)
        for region in self.regions:
            named.setdefault(region.name, []).append(region)
        for statement in self.statements:
            for name in statement.candidate_names():
                named.setdefault(name, []).append(statement)
        return named

    @lazy
    def constants(self) -> list[Declaration]:
        """Constants and enumerators that are given a value."""
        statements = (s for s in self.statements if "const" in s.text or "enum" in s.text)
        return [d for s in statements for d in s.definitions.values() if d.is_constant and d.value]

    def constants_named(self, name: str) -> list[Declaration]:
        statements = (each for each in self.index.get(name, ()) if isinstance(each, Statement))
        return [d for s in statements if (d := s.definitions.get(name)) and d.is_constant]

    @lazy
    def namespace_aliases(self) -> list[tuple[str, str]]:
        """Each with what it stands for, also inside functions."""
        return _NAMESPACE_ALIAS.findall(self.code)

    @lazy
    def using_directives(self) -> list[tuple[Statement, str]]:
        """Each `using namespace`, and what it names."""
        return [
            (statement, statement.text.rpartition("using namespace")[2].strip())
            for statement in (self.statements if "using namespace" in self.code else ())
            if "using namespace" in statement.text
        ]

    @lazy
    def functions_that_read_capability(self) -> list[Function]:
        readers = self.functions if "ajor" in self.code else ()
        return [
            function
            for function in readers
            if "void" not in function.specifier_words and function.words & CAPABILITY_WORDS
        ]

    def function_at(self, offset: int) -> Function | None:
        index = bisect_right(self.functions, offset, key=lambda function: function.span.start)
        function = self.functions[index - 1] if index else None
        return function if function and offset < function.span.end else None

    def line(self, number: int) -> str:
        """What this pass sees of it."""
        return self.live[self.file.line_start(number) : self.file.line_start(number + 1) - 1]

    def statements_in(self, function: Function) -> Iterator[Statement]:
        """Each stretch of its body that ends in a `;`, from the last brace or `;` before it."""
        start = function.body.start
        for boundary in _BOUNDARY.finditer(self.code, start, function.body.end):
            if boundary[0] == ";":
                yield Statement(self, Span(self.file, start, boundary.start()), None)
            start = boundary.end()

    def arguments_at(self, opening: int) -> list[Span]:
        parts = split_arguments(self.live, opening + 1, closing(self.live, opening) - 1)
        return [Span(self.file, *part) for part in parts]

    def _outline(self, deadline: Deadline) -> None:
        code = self.code
        around: list[Declaration | None] = [None]
        start = position = groups = 0
        self._add_macro_uses(0, None)
        while boundary := _BOUNDARY.search(code, position):
            deadline.tick()
            at, position = boundary.span()
            if boundary[0] == ";":
                self._add_statement(start, at, around[-1])
            elif boundary[0] == "}":
                if len(around) > 1 and (ended := around.pop()) and ended is not around[-1]:
                    ended.end = position
                    self._name_after_body(ended, position)
            elif (groups := groups + 1) > _MOST_GROUPS_IN_A_STATEMENT:
                raise UnanalysableError("a statement never ends: is a `;` or `)` missing?")
            elif code.count("(", start, at) > code.count(")", start, at):
                position = closing(code, at)  # braces in an argument list
                continue
            elif head := self._function_head(start, at):
                position = closing(code, at)
                following = code[position : position + 80].lstrip()[:1]
                if ":" in code[head[3] : at] and following in ",{":
                    continue  # a constructor's `member{value}`
                self.functions.append(self._function(start, head, (at, position), around[-1]))
                if around[-1]:
                    around[-1].methods.append(self.functions[-1])
            elif self._opens_region(start, at):
                around.append(self._region(start, at, around[-1]))
            else:
                position = closing(code, at)  # an initialiser or an enum's list
                continue
            start, groups = position, 0
            self._add_macro_uses(start, around[-1])

    def _add_macro_uses(self, start: int, region: Declaration | None) -> None:
        if region and region.kind is Declares.CLASS:
            return
        while (call := _CALL.match(self.code, start)) and (
            end := closer(self.code, call.end() - 1, call.end() + _LONGEST_MACRO_USE)
        ):
            start = end + 1
            self.macro_uses.append(MacroUse(call[1], Span(self.file, call.start(1), start), region))

    def _add_statement(self, start: int, end: int, region: Declaration | None) -> None:
        if text := self.code[start:end].lstrip():  # past any directives before it
            self.statements.append(Statement(self, Span(self.file, end - len(text), end), region))
            if region:
                region.statements.append(self.statements[-1])

    def _opens_region(self, start: int, end: int) -> bool:
        head = self.code[self.after_templates(start, end)[0] : end].strip()
        return bool(_SCOPE.search(head)) and not (_ENUM.search(head) or head[-1] == "=")

    def _region(self, start: int, end: int, outer: Declaration | None) -> Declaration | None:
        """The class or namespace that the brace at `end` opens. `extern "C"` opens neither."""
        start, templates = self.after_templates(start, end)
        start = end - len(self.code[start:end].lstrip())
        text = without_attributes(self.code[start:end])

        def declared(kind: Declares, first: int, name: Range) -> Declaration:
            name_span = Span(self.file, start + name[0], start + name[1])
            head = Span(self.file, start + first, end)
            self.regions.append(Declaration(self, kind, name_span.code, name_span, head, outer))
            return self.regions[-1]

        if namespace := _NAMESPACE.search(text):
            words = _NAMESPACE_NAME.finditer(text, namespace.start(1))
            for name in [word.span() for word in words] or [(0, 0)]:
                outer = declared(Declares.NAMESPACE, namespace.start(), name)
        elif named := _CLASS.search(text):
            typedef = text.rfind("typedef", 0, named.start())
            first = named.start() if typedef < 0 else typedef
            outer = declared(Declares.CLASS, first, named.span(1) if named[1] else (first, first))
            outer.template = templates[-1] if templates else None
            after = named.end()
            if text.startswith("<", after):
                after = closing(text, after)
                outer.specialised_for = _listed(text[named.end() + 1 : after - 1])
            tail = _CLASS_TAIL.match(text, after)
            outer.bases = _listed(tail[1] or "") if tail else ()
        return outer

    def _name_after_body(self, region: Declaration, end: int) -> None:
        """`typedef struct {…} Name;` names the class, and `struct {…} name;` an object of it."""
        after = _NAME_AFTER_CLASS.match(self.code, end) if region.kind is Declares.CLASS else None
        if after is None or after[1] == region.name:
            return
        span = Span(self.file, *after.span(1))
        is_alias = "typedef" in region.specifier_words
        if is_alias and not region.name:
            region.name = after[1]
            return
        kind = Declares.ALIAS if is_alias else Declares.VARIABLE
        self.regions.append(
            Declaration(self, kind, after[1], span, region.name_span, region.region)
        )
        region.name = region.name or f"<type of {after[1]}>"

    def after_templates(self, start: int, end: int) -> tuple[int, list[Span]]:
        """Where each `template <…>` has ended, and what stands inside each."""
        templates = []
        while match := _TEMPLATE.search(self.code, start, end):
            last = closer(self.code, match.end() - 1, end)
            guess = None if last else _END_OF_A_TEMPLATE.search(self.code, match.end(), end)
            start = last + 1 if last else guess.end() if guess else end
            templates.append(Span(self.file, match.end(), max(match.end(), start - 1)))
        return start, templates

    def _function_head(self, start: int, end: int) -> _Head | None:
        code = self.code
        if code.find("(", start, end) < 0:
            return None
        start = position = after_group = self.after_templates(start, end)[0]
        head = None
        while match := _CALL_LIKE.search(code, position, end):
            if match[0] == "=":
                return head
            if match[0] == "<":
                position = (closer(code, match.start(), end) or match.start()) + 1
                continue
            opening = match.start() if match[0] == "(" else match.end()
            name = name_before(code, after_group, opening)
            position = after_group = closing(code, opening)
            if match[0] != "(":
                return match.start(), opening, opening + 1, position - 1
            if name and code[slice(*name)] not in _NOT_A_NAME:
                head = (*name, opening + 1, position - 1)
                may_be_a_macro = code[slice(*name)].isupper()  # before the real name
                if not may_be_a_macro or _INITIALISERS.match(code, position, end):
                    return head
        if head is None or _SCOPE.search(code, head[3], end):
            return None
        keyword = _CLASS_OR_NAMESPACE.search(code, start, head[0])
        is_result = (
            keyword
            and code[keyword.end() : head[0]].strip()
            and not code[head[3] + 1 : end].strip()
        )
        return head if is_result or not keyword else None

    def prototype(self, statement: Statement) -> Function | None:
        _, start, end = statement.span
        head = self._function_head(start, end)
        if head is None or not self.code[start : head[0]].strip() or self.code[head[2]] == "*":
            return None
        return self._function(start, head, (end, end), statement.region)

    def _function(
        self, start: int, head: _Head, body: Range, region: Declaration | None
    ) -> Function:
        file, code = self.file, self.code
        start = head[0] - len(code[start : head[0]].lstrip())
        specifiers, templates = self.after_templates(start, head[0])
        return Function(
            self,
            "".join(code[head[0] : head[1]].split()),
            Span(file, head[0], head[1]),
            Span(file, start, body[1]),
            templates,
            Span(file, specifiers, head[0]),
            Span(file, head[2], max(head[2], min(head[3], body[0]))),
            Span(file, *body),
            region,
        )


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text[slice(*part)] for part in split_arguments(text, 0, len(text)))
