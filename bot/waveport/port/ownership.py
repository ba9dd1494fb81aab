"""Which names that look like CUDA's are the project's own, and where."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from waveport.cpp.text import Range, Span
from waveport.port.code import Code

_BEFORE_A_USE = frozenset(
    {"return", "case", "else", "do", "new", "throw", "const", "volatile", "static", "extern"}
    | {"inline", "constexpr", "typedef", "typename", "struct", "enum", "operator", "undef"}
    | {"and", "or", "not", "sizeof", "__restrict__", "define"}
)
_LAST_WORD = re.compile(r"(?P<define>define\s+)?(?<!\w)(?P<word>\w+)\s*(?P<pointer>[*&][*&\s]*)?$")
_TYPE = re.compile(r"\w+_t|void|char|short|int|long|unsigned|float|double|bool|auto|half")
# `int a, b = 1, ` before one more name
_DECLARATORS = re.compile(
    rf"[;{{}}]\s*(?:(?:const|static)\s+)*(?:{_TYPE.pattern})\s[^;(){{}}<>]*,[\s*&]*$"
)
_DEEPEST = 64
_BODY = re.compile(r"[{;]")
_OPEN_TO_ALL = re.compile(r'\bnamespace\b[\w\s:]*$|\bextern\s*"\s*"\s*$')
_NAMESPACE = re.compile(r"(?<!inline )\bnamespace\s+(?:\w+::)*(\w+)$")
_USED = re.compile(r"\busing\s+(?:namespace\s+)?(?:\w*::)*?(\w+)(?:::\w+)?\s*;")
_ENUM = re.compile(r"\benum\b(?!\s+(?:class|struct)\b)[\w\s:]*$")
_CLASS = re.compile(r"\b(?:struct|class|union)\b[^(){};]*$")
_TEMPLATE_HEAD = re.compile(r"\btemplate\s*<[^<>]*$")
_METHOD = re.compile(r"[\w>]\s*::\s*~?\w+\s*\(")


@dataclass
class Declared:
    """What one file declares."""

    everywhere: set[str] = field(default_factory=set)
    members: set[str] = field(default_factory=set)
    in_namespaces: set[tuple[str, str]] = field(default_factory=set)
    local: dict[str, list[Range]] = field(default_factory=dict)


def declared(code: Code, candidates: Collection[str]) -> Declared:
    found = Declared({macro.name for macro in code.macros if macro.name not in macro.words})
    for name, span in code.spellings(set(candidates) - found.everywhere):
        is_known = name in found.everywhere or _is_local(found, name, span)
        if not is_known and _is_enumerator(code, span):
            found.everywhere.add(name)
            continue
        if is_known or not _is_declaration(code, span):
            continue
        heads = _heads_around(code, span)
        before = re.split(r"[;{}]", code.before(span.start))[-1]
        if before.count("(") > before.count(")") or _TEMPLATE_HEAD.search(before):
            scope = span.start, _end_of_body(code, span)
            found.local.setdefault(name, []).append(scope)
        elif not heads and (spaces := _namespaces(code, span)):
            found.in_namespaces.add((spaces[0], name))
        elif not heads:
            found.everywhere.add(name)
        elif _CLASS.search(heads[-1]):
            found.members.add(name)
        else:
            found.local.setdefault(name, []).append((span.start, _end_of_block(code, span.end)))
    return found


def is_own(code: Code, name: Span, own: Declared) -> bool:
    word = name.code
    if word in own.everywhere or _is_local(own, word, name):
        return True
    spaces = {space for space, declared in own.in_namespaces if declared == word}
    if spaces and not spaces.isdisjoint([*_namespaces(code, name), *_USED.findall(code.text)]):
        return True
    return word in own.members and _sees_members(code, name)


def _is_local(found: Declared, name: str, at: Span) -> bool:
    return any(start <= at.start < end for start, end in found.local.get(name, ()))


def _sees_members(code: Code, at: Span) -> bool:
    """Whether `at` lies in some class, or in a method that is defined outside one."""
    heads = _heads_around(code, at)
    return bool(_METHOD.search(heads[0] if heads else code.before(at.start))) or any(
        map(_CLASS.search, heads)
    )


def _namespaces(code: Code, at: Span) -> list[str]:
    """The named ones around `at`, the innermost first."""
    heads = map(code.before, islice(code.braces.around(at.start), _DEEPEST))
    return [name for head in heads for name in _NAMESPACE.findall(head)]


def _is_enumerator(code: Code, name: Span) -> bool:
    if "enum" not in code.words or not code.before(name.start).endswith(("{", ",")):
        return False
    around = code.braces.around(name.start)
    return any(_ENUM.search(code.before(brace)) for brace in islice(around, 1))


def _is_declaration(code: Code, name: Span) -> bool:
    after = code.after(name.end)
    if not after.startswith(tuple("=;,)[({>")) or after.startswith("=="):
        return False
    before = code.before(name.start)[-60:]
    if before.rstrip("*& ").endswith(","):
        return bool(_DECLARATORS.search(code.before(name.start)))
    last = _LAST_WORD.search(before) if before[-1:].isalnum() or before[-1:] in "_*&" else None
    if not last or last["define"] or _ends_a_directive(code, name):
        return False
    if last["pointer"]:
        is_product = name.code == "warpSize" and "*" in last["pointer"]
        return not is_product and bool(_TYPE.fullmatch(last["word"]))
    return last["word"] not in _BEFORE_A_USE or (last["word"] == "struct" and after[0] == "{")


def _ends_a_directive(code: Code, name: Span) -> bool:
    """Whether the word before `name` stands in a directive, or alone, on an earlier line."""
    start = max(0, name.start - 200)
    gap = start + len(code.before(name.start))
    line = code.text[code.text.rfind("\n", 0, gap) + 1 : gap].strip()
    return "\n" in code.text[gap : name.start] and (line[:1] == "#" or line.isupper())


def _heads_around(code: Code, at: Span) -> list[str]:
    """What stands before each brace that is open there, the outermost first. No namespaces."""
    braces = sorted(islice(code.braces.around(at.start), _DEEPEST))
    heads = (re.split(r"[;{}]", code.before(brace))[-1] for brace in braces)
    return [head for head in heads if not _OPEN_TO_ALL.search(head)]


def _end_of_body(code: Code, parameter: Span) -> int:
    body = _BODY.search(code.text, parameter.end)
    if body and body[0] == "{":
        return _end_of_block(code, body.end())
    # A prototype ends here. A loop's variable is taken to last as long as the block around it.
    is_loop = re.search(r"\b(?:for|if)\s*\([^()]*$", code.before(parameter.start))
    return body.end() if body and not is_loop else _end_of_block(code, parameter.end)


def _end_of_block(code: Code, start: int) -> int:
    return code.braces.partner(next(code.braces.around(start), -1))
