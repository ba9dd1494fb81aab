"""Finds functions and file-level declarations by their braces, so that few need a parse."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple

from waveport.cpp.brackets import closing, split_arguments
from waveport.cpp.directives import Directives
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.text import Range, Span, blank_ranges, words_of
from waveport.lazy import lazy
from waveport.vendors.vocabulary import CAPABILITY_WORDS

Kind = Literal["kernel", "device", "host"]

_MOST_GROUPS_IN_A_STATEMENT = 1_000  # of braces, side by side and outside any other
_BOUNDARY = re.compile(r"[{};]")
_TEMPLATE = re.compile(r"\btemplate\s*<")
_SCOPE = re.compile(r'\b(?:namespace|struct|class|union)\b|\bextern\s*"')
_CALL_LIKE = re.compile(r"\boperator\s*(?:\(\s*\)|[^\s(][^(]{0,40}?)\s*(?=\()|[=(]")
_NAME_BEFORE = re.compile(r"(?<!\w)(\w+)\s*(?:<[^()]*>\s*)?$")
_NOT_A_NAME = re.compile(
    r"__(?:launch_bounds|attribute|align|cluster_dims|maxnreg)__|__declspec|alignas|decltype"
    r"|noexcept|requires|_Pragma"
)
_PARAMETER = re.compile(r"(?P<type>.*?)(?<!\w)(?P<name>\w+)\s*(?P<array>\[.*)?", re.DOTALL)
_ASM_VOLATILE = re.compile(r"asm\s+volatile")  # says nothing about memory that others write
_ENUM = re.compile(r"\benum\b")
_ALIAS = re.compile(r"\busing\s+(\w+)\s*=|\btypedef\b[^(){}]*\W(\w+)\s*$")
_CONSTANT = re.compile(r"(?<!\w)(\w+)\s*(?:=(?!=)|\{)")
_ENUMERATOR = re.compile(r"(?<!\w)(\w+)\s*=([^,}]+)")


@dataclass(frozen=True)
class FunctionSpan:
    name: str
    kind: Kind
    line: int
    end_line: int


@dataclass(frozen=True)
class Outline:
    """What a review needs to know of a file besides its findings."""

    code: str
    functions: tuple[FunctionSpan, ...]
    includes: tuple[tuple[str, int], ...]
    ignores: tuple[tuple[int, str], ...]


class Parameter(NamedTuple):
    name: str
    type: str
    default: Span | None


@dataclass(eq=False)
class Function:
    view: "PreprocessedFile"
    name: str
    name_span: Span
    span: Span
    template: Span | None  # what stands between `template <` and `>`
    specifiers: Span  # qualifiers and return type
    parameter_list: Span  # without the brackets
    body: Span  # with the braces
    scope: Range | None  # the class around it, template head included

    def text(self, span: Span) -> str:
        return self.view.code[span.start : span.end]

    @lazy
    def words(self) -> frozenset[str]:
        return words_of(_ASM_VOLATILE.sub("asm", self.text(self.span)))

    @lazy
    def parameters(self) -> list["Parameter"]:
        return self.view.parameters_in(*self.parameter_list[1:])

    @lazy
    def template_parameters(self) -> list["Parameter"]:
        return self.view.parameters_in(*self.template[1:]) if self.template else []

    @lazy
    def size(self) -> int:
        """In statements and calls, so that layout, names and comments do not count."""
        return len(re.findall(r"[;(]", self.text(self.body)))

    def uses(self, parameter: str) -> bool:
        return parameter in words_of(self.view.code[self.parameter_list.end : self.body.end])

    def takes(self, count: int) -> bool:
        return sum(p.default is None for p in self.parameters) <= count <= len(self.parameters)

    @lazy
    def specifier_words(self) -> frozenset[str]:
        return words_of(self.text(self.specifiers))


@dataclass(frozen=True, eq=False)
class Declaration:
    """A constant, enumerator or type alias outside any function."""

    view: "PreprocessedFile"
    name: str
    name_span: Span
    type: Span  # for an alias, the type that it stands for
    value: Span | None  # None for an alias
    scope: Range | None


class PreprocessedFile:
    """A file without the branches that one pass leaves out."""

    def __init__(self, directives: Directives, dead: tuple[Range, ...], deadline: Deadline) -> None:
        self.file = directives.file
        self.live = blank_ranges(self.file.masked, dead)
        self.code = blank_ranges(self.live, directives.ranges)
        self.functions: list[Function] = []
        self.statements: list[tuple[Span, Range | None]] = []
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
    def declarations(self) -> dict[str, list[Declaration]]:
        named: dict[str, list[Declaration]] = {}
        for statement, scope in self.statements:
            for declaration in self._declared_by(statement, scope):
                named.setdefault(declaration.name, []).append(declaration)
        return named

    @lazy
    def prototypes(self) -> dict[str, bool]:
        """Each function that is declared without a body, and whether it is a kernel."""
        found = {}
        for statement, _ in self.statements:
            if head := self._function_head(statement.start, statement.end):
                specifiers = self.code[statement.start : head[0]]
                if specifiers.strip():
                    found[self.code[head[0] : head[1]]] = "__global__" in specifiers
        return found

    @lazy
    def class_bodies(self) -> dict[Range, list[Span | Function]]:
        """By each class's head: its statements, then its methods."""
        bodies: dict[Range, list[Span | Function]] = {}
        parts: list[tuple[Span | Function, Range | None]] = [*self.statements]
        for part, scope in parts + [(function, function.scope) for function in self.functions]:
            if scope:
                bodies.setdefault(scope, []).append(part)
        return bodies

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

    def arguments_at(self, opening: int) -> list[Span]:
        parts = split_arguments(self.live, opening + 1, closing(self.live, opening) - 1)
        return [Span(self.file, *part) for part in parts]

    def parameters_in(self, first: int, last: int) -> list[Parameter]:
        code = self.code
        found = []
        for start, end in split_arguments(code, first, last):
            declared, equals, _ = code[start:end].partition("=")
            default = Span(self.file, start + len(declared) + 1, end) if equals else None
            match = _PARAMETER.fullmatch(declared.strip()[-300:])
            if match and match["type"]:
                pointer = "*" if match["array"] else ""
                found.append(Parameter(match["name"], match["type"] + pointer, default))
            elif declared.strip() != "void":
                found.append(Parameter("", declared, default))
        return found

    def _outline(self, deadline: Deadline) -> None:
        code = self.code
        scopes: list[Range | None] = [None]
        start = position = groups = 0
        while boundary := _BOUNDARY.search(code, position):
            deadline.tick()
            at, position = boundary.span()
            if boundary[0] == ";":
                first = at - len(code[start:at].lstrip())  # past any directives before it
                self.statements.append((Span(self.file, first, at), scopes[-1]))
            elif boundary[0] == "}":
                del scopes[max(1, len(scopes) - 1) :]
            elif (groups := groups + 1) > _MOST_GROUPS_IN_A_STATEMENT:
                raise UnanalysableError("a statement never ends: is a `;` or `)` missing?")
            elif code.count("(", start, at) > code.count(")", start, at):
                position = closing(code, at)  # braces in an argument list
                continue
            elif (head := self._function_head(start, at)) is not None:
                position = closing(code, at)
                if (
                    ":" in code[head[3] : at]
                    and code[position : position + 80].lstrip()[:1] in ",{"
                ):
                    continue  # a constructor's `member{value}`
                self._add_function(start, head, (at, position), scopes[-1])
            elif _SCOPE.search(code, start, at) and not _ENUM.search(code, start, at):
                is_class = "namespace" not in code[start:at] and '"' not in code[start:at]
                scopes.append((start, at) if is_class else None)
            else:
                position = closing(code, at)  # an initialiser or an enum's list
                continue
            start, groups = position, 0

    def after_templates(self, start: int, end: int) -> tuple[int, Range | None]:
        template = None
        while match := _TEMPLATE.search(self.code, start, end):
            start = closing(self.code, match.end() - 1, end)
            template = (match.end(), max(match.end(), start - 1))
        return start, template

    def _function_head(self, start: int, end: int) -> tuple[int, int, int, int] | None:
        """Where the name starts and ends, and where the parameters do."""
        code = self.code
        if code.find("(", start, end) < 0:
            return None
        position, _ = self.after_templates(start, end)
        head = None
        while match := _CALL_LIKE.search(code, position, end):
            if match[0] == "=":
                return head
            opening = match.start() if match[0] == "(" else match.end()
            name = _NAME_BEFORE.search(code, max(position, opening - 200), opening)
            position = closing(code, opening)
            if match[0] != "(":
                return match.start(), opening, opening + 1, position - 1
            if name and not _NOT_A_NAME.fullmatch(name[1]):
                head = (*name.span(1), opening + 1, position - 1)
                if not name[1].isupper():  # an upper-case name may be a macro before the real one
                    return head
        return None if head and _SCOPE.search(code, head[3], end) else head

    def _add_function(
        self, start: int, head: tuple[int, int, int, int], body: Range, scope: Range | None
    ) -> None:
        file, code = self.file, self.code
        start = head[0] - len(code[start : head[0]].lstrip())
        specifiers, template = self.after_templates(start, head[0])
        self.functions.append(
            Function(
                self,
                "".join(code[head[0] : head[1]].split()),
                Span(file, head[0], head[1]),
                Span(file, start, body[1]),
                Span(file, *template) if template else None,
                Span(file, specifiers, head[0]),
                Span(file, head[2], max(head[2], min(head[3], body[0]))),
                Span(file, *body),
                scope,
            )
        )

    def _declared_by(self, statement: Span, scope: Range | None) -> list[Declaration]:
        file, start, end = statement
        code = self.code
        text = code[start:end]

        def declared(name: Range, of_type: Range, value: Range | None) -> Declaration:
            spans = Span(file, *name), Span(file, *of_type), Span(file, *value) if value else None
            return Declaration(self, code[name[0] : name[1]], *spans, scope)

        if ("using" in text or "typedef" in text) and (alias := _ALIAS.search(code, start, end)):
            if alias[1]:
                return [declared(alias.span(1), (alias.end(), end), None)]
            return [declared(alias.span(2), (alias.start() + len("typedef"), alias.start(2)), None)]
        if "enum" in text and _ENUM.search(text):
            items = _ENUMERATOR.finditer(code, start, end)
            return [declared(item.span(1), (start, start), item.span(2)) for item in items]
        if "const" not in text:
            return []
        start, _ = self.after_templates(start, end)
        first = _CONSTANT.search(code, start, end)
        if not first or code.count("(", start, first.start()) > code.count(")", start, first.end()):
            return []
        found = []
        for part in split_arguments(code, first.start(), end):
            if item := _CONSTANT.search(code, *part):
                value = (item.end(), part[1] - item[0].endswith("{"))
                found.append(declared(item.span(1), (start, first.start()), value))
        return found
