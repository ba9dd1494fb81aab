"""Where masked code declares a name, and where it sets one.

Only what stands beside the name is read. So this also serves the bodies of macros, and the
branches of an `#if` that no pass sees together.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waveport.cpp import integers
from waveport.cpp.brackets import closer
from waveport.cpp.text import occurrences

_BEFORE_A_USE = frozenset(
    {"return", "case", "else", "do", "new", "throw", "const", "volatile", "static", "extern"}
    | {"inline", "constexpr", "typedef", "struct", "enum", "operator", "undef", "goto"}
    | {"and", "or", "not", "sizeof", "__restrict__", "define"}
)
_AFTER_A_DECLARATOR = re.compile(r"[\s\\]*(=(?!=)|[;,)\[({>])")
_LAST_TYPE = re.compile(
    r"(?P<define>define\s+)?(?<![\w.])(?P<word>\w+)(?:\s+const)?"
    r"(?P<pointer>\s*[*&](?:[*&\s]|const\b|__restrict\w*)*|[\s\\]+)$"
)
_SURELY_A_TYPE = re.compile(r"\w+_t|void|char|short|int|long|unsigned|float|double|bool|auto|half")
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


class Setting(NamedTuple):
    """A `#define`, an initialiser or an assignment."""

    start: int  # of its value
    end: int
    value: str
    is_default: bool  # of a parameter, which a caller may give another

    @property
    def number(self) -> int | None:
        found = integers.literal(self.value.strip("() \t"))
        return found[0] if found else None


def declared_as(code: str, start: int, end: int) -> str | None:
    """The end of its type, such as `int` or `Foo*`, if the name there is being declared."""
    after = _AFTER_A_DECLARATOR.match(code, end)
    before = code[max(0, start - _LOOKED_BACK) : start]
    if after and before.rstrip("*& \t\r\n\\").endswith(","):
        listed = _DECLARATORS.search(before)
        return listed[1] if listed else None
    last = _LAST_TYPE.search(before.rstrip()[-60:] + before[len(before.rstrip()) :][:20])
    if not after or not last or last["define"] or _follows_a_directive(code, start):
        return None
    word, signs = last["word"], last["pointer"]
    if not (pointer := "".join(sign for sign in signs if sign in "*&")):
        is_class = word == "struct" and after[1] == "{"
        return word if is_class or word not in _BEFORE_A_USE else None
    is_product = word in _BEFORE_A_USE or (code[start:end] == "warpSize" and "*" in pointer)
    is_spaced_as_a_pointer = signs[0].isspace() != signs[-1].isspace() and not word[0].isdigit()
    is_type = _SURELY_A_TYPE.fullmatch(word) or is_spaced_as_a_pointer
    return word + pointer if is_type and not is_product else None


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


def setting_at(code: str, start: int, end: int) -> Setting | None:
    """If the name there is being given a value."""
    if _DEFINE.search(code, max(0, start - 40), start):
        body = _REST_OF_A_DIRECTIVE.match(code, end)
        return Setting(*body.span(), body[0].replace("\\", " ").strip(), False) if body else None
    if not (operator := _OPERATOR.match(code, end)):
        return None
    if operator[1] in "({" and not declared_as(code, start, end):
        return None
    first, marks = operator.end(), list(_up_to_the_end(code, operator.end()))
    if not marks:
        return None
    is_default = operator[1] == "=" and code[marks[-1]] != ";"
    return Setting(first, marks[0], code[first : marks[0]].strip(), is_default)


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


def settings(code: str, name: str, start: int = 0, end: int | None = None) -> Iterator[Setting]:
    found = (setting_at(code, at, at + len(name)) for at in occurrences(code, name, start, end))
    return filter(None, found)
