"""The class around a method: its template parameters, its data members and what sets them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waveport.cpp.brackets import split_arguments
from waveport.cpp.declarations import parameters_in
from waveport.cpp.outline import Function, Parameter, PreprocessedFile
from waveport.cpp.text import Range, Span
from waveport.lazy import lazy

_HEAD = re.compile(r"\b(?:struct|class|union)\s+(\w+)\s*(?:<([^{]*)>)?")
_ACCESS = re.compile(r"\s*(?:(?:public|private|protected)\s*:\s*)*")
_NOT_DATA = re.compile(r"\b(?:static|using|typedef|friend|enum|volatile|template)\b")
_MEMBER = re.compile(r"(?P<type>[\w:\s]*?)\b(?P<name>\w++)\s*(?:=(?P<value>.+)|\{(.*)\})?", re.S)
_LONGEST_MEMBER = 300


class Member(NamedTuple):
    type: str
    default: Span | None


class Setting(NamedTuple):
    value: Span | None  # None: it is changed in place
    by: Function | None  # None: by its declaration


class Class:
    def __init__(self, view: PreprocessedFile, head: Range) -> None:
        self.view = view
        self.head = head
        self._body = view.class_bodies.get(head, [])
        start, self._templates = view.after_templates(*head)
        named = _HEAD.search(view.code, start, head[1])
        self.name = named[1] if named else ""
        self.specialised_for = "".join((named[2] or "").split()) if named else ""
        self.has_base = ":" in view.code[start : head[1]].replace("::", "")

    @lazy
    def template_parameters(self) -> list[Parameter]:
        return parameters_in(self.view.code, self._templates[-1]) if self._templates else []

    @lazy
    def members(self) -> dict[str, Member]:
        """Those of a plain type: no pointers, arrays or templates."""
        code, found = self.view.code, {}
        for file, start, end in (part for part in self._body if isinstance(part, Span)):
            if end - start > _LONGEST_MEMBER:
                continue
            access = _ACCESS.match(code, start, end)
            if access is None or _NOT_DATA.search(code, start, end):
                continue
            type_text = ""
            for part in split_arguments(code, access.end(), end):
                member = _MEMBER.fullmatch(code, *part)
                type_text = type_text or (member["type"] if member else "")
                if member and type_text:
                    default = max(member.span("value"), member.span(4))
                    found[member["name"]] = Member(
                        type_text, Span(file, *default) if default[1] > default[0] else None
                    )
        return found

    def settings(self, name: str) -> Iterator[Setting]:
        if default := self.members[name].default:
            yield Setting(default, None)
        changes = re.compile(
            rf"(?:(?<![\w.>])|(?<=this->)){name}\s*(?:=(?!=)([^;]+)|(?:[-+*/%&|^]|<<|>>)=|\+\+|--)"
            rf"|(?:\+\+|--)\s*{name}\b"
        )
        for method in self._users.get(name, ()):
            yield from (Setting(v, method) for n, v in initialisers(method) if n == name)
            file, start, end = method.body
            for change in changes.finditer(self.view.code, start, end):
                yield Setting(Span(file, *change.span(1)) if change[1] else None, method)

    @lazy
    def _users(self) -> dict[str, list[Function]]:
        users: dict[str, list[Function]] = {}
        for method in (part for part in self._body if isinstance(part, Function)):
            for name in method.words & self.members.keys():
                users.setdefault(name, []).append(method)
        return users


def initialisers(constructor: Function) -> Iterator[tuple[str, Span]]:
    return constructor.initialisers
