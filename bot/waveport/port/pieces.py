"""The functions that a port can supply, as support.h and the packed intrinsics spell them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from waveport.cpp.text import mask, words_of
from waveport.port.code import GUARD_PREFIX
from waveport.port.simd import SIMD
from waveport.vendors.macros import nvcc_macros

_OURS = re.compile(r"\b(?:warp32|ported|WARP32|PORTED)_\w+")
_OPENS = re.compile(r"[A-Za-z_/]|#include|#define")
_GOES_ON = re.compile(r"//.*|template <.*>|.*\\")
_SILENCE_A_RULE = ("MIN_MAX", "GROUP_REDUCE", "GROUP_COALESCED_REDUCE", "GROUP_SCANS")


@dataclass(frozen=True)
class Definition:
    """One declaration, with the comment above it."""

    piece: str
    text: str
    names: tuple[str, ...]  # none for an overload of HIP's own function, or an include
    uses: frozenset[str]


@cache
def pieces() -> dict[str, str]:
    """By name, in the order in which they use each other."""
    text = Path(__file__).with_name("support.h").read_text(encoding="ascii")
    parts = (part.partition("\n") for part in text.split("// piece: ")[1:])
    written = {name: body.strip() for name, _, body in parts}
    for name in ("CUDA_VERSION", "CUDART_VERSION"):  # no macro, so that `#if` does not see it
        written[name] = f"enum {{ {name} = {nvcc_macros()[name]} }};"
    return written | {name.upper(): body for name, body in SIMD.items()}


@cache
def _definitions() -> list[Definition]:
    found: list[Definition] = []
    homes: dict[str, str] = {}
    for piece, body in pieces().items():
        for text in _declarations(body):
            used = _OURS.findall(mask(text))
            new = [name for name in dict.fromkeys(used) if name not in homes]
            homes |= dict.fromkeys(new, piece)
            overloaded = [name for name in used[:1] if homes[name] == piece]
            found.append(Definition(piece, text, tuple(new or overloaded), frozenset(used)))
    return found


def _declarations(body: str) -> list[str]:
    found: list[list[str]] = []
    depth, previous = 0, ""
    for line in body.split("\n"):
        is_include = line.startswith("#include")
        if not found or is_include or not (depth or _GOES_ON.fullmatch(previous)):
            found += [[]] if not found or _OPENS.match(line) else []
        found[-1].append(line)
        depth, previous = depth + line.count("{") - line.count("}"), line
    return ["\n".join(lines) for lines in found]


def is_supplied(name: str) -> bool:
    return name in _homes()


@cache
def _homes() -> dict[str, str]:
    """The piece of each function. A piece's own name leads to it too."""
    named = {name: each.piece for each in _definitions() for name in each.names}
    return named | {piece: piece for piece in pieces()}


def definitions_for(names: Collection[str]) -> list[Definition]:
    """Of these functions and whole pieces, and of all that they use."""
    wanted, found = set(names), list[Definition]()
    for each in reversed(_definitions()):
        serves_piece = each.text.startswith("#") and any(x.piece == each.piece for x in found)
        if each.piece in wanted or not wanted.isdisjoint(each.names):
            wanted |= each.uses
            found.append(each)
        elif serves_piece and not each.names:
            found.append(each)
    return found[::-1]


def pieces_for(names: Collection[str]) -> list[str]:
    """The same, in whole pieces."""
    wanted = {_homes()[name] for name in names}
    for each in reversed(_definitions()):
        if each.piece in wanted:
            wanted |= {_homes()[name] for name in each.uses}
    return [piece for piece in pieces() if piece in wanted]


def without_support(content: bytes) -> bytes:
    """Our own functions become spaces, as they cost more to scan than most files. Guards stay."""
    if GUARD_PREFIX.encode() not in content:
        return content
    present = words_of(content.decode("latin-1"))
    for each in _definitions():
        is_looked_for = each.text.startswith("#") or each.piece in _SILENCE_A_RULE
        if not is_looked_for and present >= each.uses:
            for spelled in (each.text, each.text.replace("\n", "\r\n")):
                blanked = re.sub(r"[^\r\n]", " ", spelled)
                content = content.replace(spelled.encode(), blanked.encode())
    return content
