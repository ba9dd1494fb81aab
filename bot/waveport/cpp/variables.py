"""Where masked code declares a name, and where it sets one.

Only what stands beside the name is read. So this also serves the bodies of macros, and the
branches of an `#if` that no pass sees together.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from waveport.cpp import integers
from waveport.cpp.brackets import closer
from waveport.cpp.text import occurrences

_BEFORE_A_USE = frozenset(
    {"return", "case", "else", "do", "new", "throw", "const", "volatile", "static", "extern"}
    | {"inline", "constexpr", "typedef", "struct", "enum", "operator", "goto"}
    | {"and", "or", "not", "sizeof", "__restrict__", "define", "undef", "if", "elif"}
)
_AFTER_A_DECLARATOR = re.compile(r"[\s\\]*(=(?!=)|:(?!:)|[;,)\[({>])")
_LAST_TYPE = re.compile(
    r"(?:(?P<define>define)\s+|(?P<qualifier>const|struct)\s+)?"
    r"(?P<word>(?<![\w.])\w+|(?<=[\w>])>)(?:\s+const)?"
    r"(?P<pointer>\s*[*&](?:[*&\s]|const\b|__restrict\w*)*|[\s\\]+)$"
)
_LAST_WORD = re.compile(r"\b(\w+)\s+$")
_SURELY_A_TYPE = re.compile(r"\w+_t|void|char|short|int|long|unsigned|float|double|bool|auto|half")
_SPELLED_AS_A_TYPE = re.compile(r"[A-Z]|[A-Z]+[a-z]\w*|(?:cuda|hip)[A-Z]\w+|>")
_INTRODUCES_A_TYPE = frozenset({"typename", "class", "struct", "enum", "using"})
_IN_A_RANGE_FOR = re.compile(r"\bfor\s*\([^;()]*$")
_IN_INITIALISERS = re.compile(r"(?:\)\s*:|[)}]\s*,)\s*$")
# `int a, b = 1, ` before one more name
_DECLARATORS = re.compile(
    rf"[;{{}}]\s*(?:(?:const|static)\s+)*({_SURELY_A_TYPE.pattern})\s[^;(){{}}<>]*,[\s*&]*$"
)
_DEFINE = re.compile(r"#[ \t]*define[ \t]+$")
_REST_OF_A_DIRECTIVE = re.compile(r"(?!\()(?:[^\n\\]|\\\s*\n)*")
_OPERATOR = re.compile(r"[\s\\]*((?:[-+*/%&|^]|<<|>>)?=(?!=)|[({])")
_IN_A_VALUE = re.compile(r"[(\[{;,)\]}]|(?<=\w)[<>](?![<>=])")
_LOOKED_BACK = 200
_LONGEST_VALUE = 2_000


class Assignment(NamedTuple):
    """Also an initialiser or a `#define`."""

    start: int  # of its value
    end: int
    value: str
    operator: str = "="
    is_default: bool = False  # it stands in a list, as of parameters, and is no statement

    @property
    def number(self) -> int | None:
        found = integers.literal(self.value.strip("() \t"))
        return found[0] if found else None


def declared_as(code: str, start: int, end: int) -> str | None:
    """If the name there is being declared: the end of its type, such as `int` or `Foo*`.

    For the name of a type, that is `typename`.
    """
    if not (after := _AFTER_A_DECLARATOR.match(code, end)):
        return None
    before = code[max(0, start - _LOOKED_BACK) : start]
    if after[1] == ":" and not _IN_A_RANGE_FOR.search(before):
        return None
    if before.rstrip("*& \t\r\n\\").endswith(","):
        listed = _DECLARATORS.search(before)
        return listed[1] if listed else None
    last = _LAST_TYPE.search(before.rstrip()[-60:] + before[len(before.rstrip()) :][:20])
    if not last or last["define"] or _follows_a_directive(code, start):
        return None
    word, pointer = last["word"], "".join(sign for sign in last["pointer"] if sign in "*&")
    if word in _INTRODUCES_A_TYPE:
        return "typename" if word not in _BEFORE_A_USE or after[1] == "{" else None
    if word in _BEFORE_A_USE or (code[start:end] == "warpSize" and "*" in pointer):
        return None
    if not pointer:
        follows_a_macro = after[1] == "(" and word.isupper() and len(word) > 1
        return None if word == ">" or follows_a_macro else word
    is_sure = last["qualifier"] or after[1] in "=:" or _SURELY_A_TYPE.fullmatch(word)
    return word + pointer if is_sure or _may_be_a_type(code, word) else None


@lru_cache(maxsize=64)
def _may_be_a_type(code: str, word: str) -> bool:
    """`Status & s` declares, and `flags & s` does not."""
    if not _SPELLED_AS_A_TYPE.fullmatch(word):
        return False
    before = (_LAST_WORD.search(code, max(0, at - 30), at) for at in occurrences(code, word))
    is_a_variable = (last and _SURELY_A_TYPE.fullmatch(last[1]) for last in before)
    return word == ">" or not any(is_a_variable)


def _follows_a_directive(code: str, start: int) -> bool:
    """Whether the word before `start` stands in a directive, or alone, on an earlier line."""
    first = max(0, start - _LOOKED_BACK)
    gap = first + len(code[first:start].rstrip())
    line = code[code.rfind("\n", 0, gap) + 1 : gap].strip()
    return "\n" in code[gap:start] and (line[:1] == "#" or line.isupper())


def declarations(code: str, name: str) -> Iterator[tuple[int, str]]:
    """The offset and the end of the type of each."""
    for at in occurrences(code, name):
        if of_type := declared_as(code, at, at + len(name)):
            yield at, of_type


def declares_a_number(code: str, name: str) -> bool:
    """Or a type. A `*` before the name is then taken for a product."""
    return any(of_type.isidentifier() for _, of_type in declarations(code, name))


def assignment_at(code: str, start: int, end: int) -> Assignment | None:
    """If the name there is being given a value."""
    if _DEFINE.search(code, max(0, start - 40), start):
        body = _REST_OF_A_DIRECTIVE.match(code, end)
        return Assignment(*body.span(), body[0].replace("\\", " ").strip()) if body else None
    if not (operator := _OPERATOR.match(code, end)):
        return None
    is_call = operator[1] in "({" and not _IN_INITIALISERS.search(code, max(0, start - 40), start)
    if is_call and not declared_as(code, start, end):
        return None
    first, marks = operator.end(), list(_up_to_the_end(code, operator.end()))
    if not marks:
        return None
    is_default = operator[1] == "=" and code[marks[-1]] != ";"
    return Assignment(first, marks[0], code[first : marks[0]].strip(), operator[1], is_default)


def _up_to_the_end(code: str, at: int) -> Iterator[int]:
    """Each comma of the statement or the list that `at` is in, and then its end."""
    limit = at + _LONGEST_VALUE
    while mark := _IN_A_VALUE.search(code, at, limit):
        at = mark.end()
        if mark[0] in "([{<":
            at = (closer(code, mark.start(), limit) or mark.start()) + 1
            continue
        yield mark.start()
        if mark[0] != ",":
            return


def assignments(
    code: str, name: str, start: int = 0, end: int | None = None
) -> Iterator[Assignment]:
    found = (assignment_at(code, at, at + len(name)) for at in occurrences(code, name, start, end))
    return filter(None, found)
