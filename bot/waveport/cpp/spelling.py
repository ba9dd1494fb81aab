"""The parts of a qualified name or a type as it is written, before anything is looked up."""

import re
from functools import lru_cache
from typing import NamedTuple

from waveport.cpp.brackets import closer, closing, split_arguments
from waveport.cpp.text import blank

FUNDAMENTAL_WORDS = frozenset(
    {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}
)
SPECIFIERS = frozenset(
    {"const", "volatile", "constexpr", "consteval", "static", "inline", "extern", "register"}
    | {"typename", "struct", "class", "union", "enum", "typedef", "mutable", "friend", "virtual"}
    | {"explicit", "thread_local", "public", "private", "protected", "restrict", "__restrict"}
    | {"__forceinline", "__inline"}
)
ATTRIBUTE_WORDS = (
    *("__align__", "__attribute__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__"),
    *("__declspec", "alignas", "_Pragma"),
)
_ATTRIBUTE = re.compile(
    rf"\b(?:{'|'.join(ATTRIBUTE_WORDS)})"
    r"\s*\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|\[\[[^\]]*+\]\]"
)
_PART = re.compile(r"\s*(?:template\s+)?(operator\s*(?:\(\s*\)|[^\w\s(]+)|~?[A-Za-z_]\w*)\s*")
_TYPE_MARK = re.compile(r"(?:::\s*)?[A-Za-z_]|[*&\[(]|\.\.\.")


class Part(NamedTuple):
    """One name between `::`. A leading `::` is a part with no name."""

    name: str
    arguments: tuple[str, ...] | None = None  # None without `<…>`


Name = tuple[Part, ...]


class TypeSpelling(NamedTuple):
    fundamental: tuple[str, ...]  # such as `unsigned` and `long`
    names: tuple[Name, ...]  # more than one where macros stand among the specifiers
    is_const: bool
    is_volatile: bool
    pointers: int
    is_reference: bool
    extents: tuple[str, ...]


def without_attributes(code: str) -> str:
    """At the same offsets."""
    has_any = "[[" in code or any(word in code for word in ATTRIBUTE_WORDS)
    return _ATTRIBUTE.sub(lambda match: blank(match[0]), code) if has_any else code


def _name_at(text: str, at: int) -> tuple[Name, int]:
    parts = []
    if text.startswith("::", at):
        parts.append(Part(""))
        at += 2
    while word := _PART.match(text, at):
        at, arguments = word.end(), None
        if text.startswith("<", at) and (end := closer(text, at)) is not None:
            arguments = tuple(text[slice(*part)] for part in split_arguments(text, at + 1, end))
            at = len(text) - len(text[end + 1 :].lstrip())
        parts.append(Part("".join(word[1].split()), arguments))
        if not text.startswith("::", at):
            break
        at += 2
    return tuple(parts), at


@lru_cache(maxsize=8192)
def parse_name(text: str) -> Name | None:
    """None unless the whole text is one name, such as `a::B<32>::f`."""
    text = text.strip().removeprefix("typename ").lstrip()
    name, end = _name_at(text, 0)
    return name if name and end == len(text) else None


@lru_cache(maxsize=8192)
def parse_type(text: str) -> TypeSpelling | None:
    """None for what is not followed: `decltype`, and pointers to functions or to arrays."""
    text = without_attributes(text)
    fundamental, names, extents, qualifiers = [], [], [], set()
    at = pointers = 0
    is_reference = False
    while mark := _TYPE_MARK.search(text, at):
        at = mark.end()
        if mark[0] == "(":
            return None
        if mark[0] == "[":
            at = closing(text, mark.start())
            extents.append(text[mark.end() : at - 1].strip())
        elif mark[0] in ("*", "&", "..."):
            pointers += mark[0] == "*"
            is_reference |= mark[0] == "&"
        else:
            name, at = _name_at(text, mark.start())
            word = name[0].name
            if word in FUNDAMENTAL_WORDS:
                fundamental.append(word)
            elif word not in SPECIFIERS and not (word[:2] == word[-2:] == "__"):
                names += [] if pointers else [name]  # after a `*`, a macro for `__restrict__`
            elif len(name) > 1:  # `const ::a::B`
                names.append((Part(""), *name[1:]))
            if not pointers:
                qualifiers.add(word)
    const = "const" in qualifiers or ("constexpr" in qualifiers and not pointers)
    volatile = "volatile" in qualifiers
    return TypeSpelling(
        tuple(fundamental), tuple(names), const, volatile, pointers, is_reference, tuple(extents)
    )
