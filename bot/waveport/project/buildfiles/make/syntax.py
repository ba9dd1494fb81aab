"""A makefile's logical lines, with where each stands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["assignment", "rule", "recipe", "conditional", "include", "expression"]

_LINE = re.compile(r"(?:[^\\\n]|\\\r?\n|\\.?)*+\n?")
_CONTINUATION = re.compile(r"\\\r?\n[ \t]*")
_MODIFIERS = re.compile(r"^(?:(?:export|override|private)\s+)+")
_DIRECTIVE = re.compile(
    r"(ifn?eq|ifn?def|else|endif|-?include|sinclude|define|vpath)(?![\w.-])\s*(.*)"
)
_OPERATOR = re.compile(r"\$[({]|[(){}]|:{1,3}=|[?+!]?=|::?")


class Line(NamedTuple):
    """Its parts are (name, operator, value), (targets, ":", prerequisites) or (word, "", rest)."""

    kind: Kind
    left: str
    operator: str
    right: str
    start: int  # offsets in the file; the end is after the last newline
    end: int
    line: int
    end_line: int


def lines(text: str) -> Iterator[Line]:
    """Without comments and empty lines. For offsets in bytes, decode the file as Latin-1."""
    number, in_rule = 1, False
    matches = _LINE.finditer(text)
    for match in matches:
        first, number = number, number + match[0].count("\n")
        whole = _CONTINUATION.sub(" ", match[0])
        place = (match.start(), match.end(), first, max(first, number - 1))
        if in_rule and whole.startswith("\t"):
            yield Line("recipe", "", "", whole.strip(), *place)
            continue
        code = _MODIFIERS.sub("", re.split(r"(?<!\\)#", whole, maxsplit=1)[0].strip())
        if not code:
            continue
        directive = _DIRECTIVE.fullmatch(code)
        if directive and directive[1] == "define":
            body, end = [], match.end()
            for inner in matches:
                number, end = number + inner[0].count("\n"), inner.end()
                if inner[0].strip().startswith("endef"):
                    break
                body.append(inner[0])
            name = directive[2].rstrip("=:+? \t")
            yield Line(
                "assignment", name, "=", "".join(body), match.start(), end, first, number - 1
            )
        elif directive:
            kind: Kind = "include" if directive[1].endswith(("include", "vpath")) else "conditional"
            yield Line(kind, directive[1], "", directive[2], *place)
        else:
            line = Line(*split(code), *place)
            in_rule = line.kind == "rule"
            yield line


def split(code: str) -> tuple[Kind, str, str, str]:
    """At the first operator that stands outside any reference."""
    depth = 0
    for match in _OPERATOR.finditer(code):
        symbol = match[0]
        if symbol[-1] in "(){}":
            depth += 1 if symbol[-1] in "({" else -1
        elif depth <= 0:
            kind: Kind = "assignment" if symbol.endswith("=") else "rule"
            return kind, code[: match.start()].strip(), symbol, code[match.end() :].strip()
    return "expression", "", "", code
