"""CMake's commands and blocks, with where each stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_COMMENT = r"\#\[(?P<{0}>=*)\[.*?(?:\](?P={0})\]|\Z)|\#[^\n]*"
_COMMAND = re.compile(_COMMENT.format("c") + r"|\b(?P<name>[A-Za-z_]\w*)[ \t]*\(", re.DOTALL)
_ARGUMENT = re.compile(
    _COMMENT.format("c")
    + r"""|"(?P<quoted>(?:[^"\\]|\\.)*+)"?
    |\[(?P<b>=*)\[(?P<bracket>.*?)(?:\](?P=b)\]|\Z)
    |(?P<plain>[()]|(?:[^\s()"\\\#]|\\.|"[^"\n]*+")++)""",
    re.DOTALL | re.VERBOSE,
)
_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
_ENDS = tuple(f"end{name}" for name in _BLOCKS)


class Argument(NamedTuple):
    text: str  # without its quotes
    kind: str  # "plain", "quoted" or "bracket"; a parenthesis is a plain argument
    start: int  # offsets in the file, the quotes included
    end: int
    line: int


class Command(NamedTuple):
    name: str  # in lower case
    arguments: tuple[Argument, ...]
    start: int
    end: int  # after its closing parenthesis
    line: int
    end_line: int


@dataclass
class Compound:
    """An `if` with each of its arms, or a loop or a definition with its body."""

    arms: list[tuple[Command, list["Command | Compound"]]] = field(default_factory=list)


def commands(text: str) -> Iterator[Command]:
    """For offsets in bytes, decode the file as Latin-1."""
    position = counted = 0
    line = 1
    while opening := _COMMAND.search(text, position):
        position = opening.end()
        if not opening["name"]:
            continue
        first = line = line + text.count("\n", counted, opening.start())
        counted, depth, arguments = opening.start(), 1, []
        for match in _ARGUMENT.finditer(text, position):
            position = match.end()
            line += text.count("\n", counted, match.start())
            counted, kind = match.start(), match.lastgroup
            if kind == "plain":
                depth += (match[0] == "(") - (match[0] == ")")
            if not depth:
                break
            if kind in ("plain", "quoted", "bracket"):
                arguments.append(Argument(match[kind], kind, match.start(), position, line))
        yield Command(
            opening["name"].lower(), tuple(arguments), opening.start(), position, first, line
        )


def nested(text: str) -> list[Command | Compound]:
    top: list[Command | Compound] = []
    around: list[Compound] = []
    for command in commands(text):
        body = around[-1].arms[-1][1] if around else top
        if command.name in _BLOCKS:
            around.append(Compound([(command, [])]))
            body.append(around[-1])
        elif command.name in ("elseif", "else") and around:
            around[-1].arms.append((command, []))
        elif command.name in _ENDS and around:
            around.pop()
        else:
            body.append(command)
    return top


def flattened(body: Sequence[Command | Compound]) -> Iterator[Command]:
    for node in body:
        if isinstance(node, Command):
            yield node
        else:
            for _, inner in node.arms:
                yield from flattened(inner)
