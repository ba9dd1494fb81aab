"""The reductions, scans and votes of cooperative groups, which only recent HIP has."""

import re
from collections.abc import Iterator

from waveport.port.code import Code
from waveport.port.intrinsics import WHAT
from waveport.port.rewrites import Rewrite

_NAMESPACE = "cooperative_groups"
_ALIAS = re.compile(rf"\bnamespace\s+(\w+)\s*=\s*(?:::)?{_NAMESPACE}\s*;")
_OPENED = re.compile(rf"\busing\s+namespace\s+(?:::)?{_NAMESPACE}\s*;")
_FUNCTIONS = ("reduce", "inclusive_scan", "exclusive_scan")
_COMBINERS = ("plus", "less", "greater", "bit_and", "bit_or", "bit_xor")
_ALGORITHM = re.compile(
    rf"(?<![\w:.>])(?:(?:::)?(?P<space>\w+)\s*::\s*)?(?P<name>{'|'.join(_FUNCTIONS + _COMBINERS)})"
    r"\s*[<(]"
)
_TILE = re.compile(
    r"\bthread_block_tile\s*<[^;{}()]{1,100}?>(?:\s*const\b)?[\s&]*(\w+)"
    r"|\b(\w+)\s*=\s*(?:\w+\s*::\s*)*tiled_partition\s*<"
)
_VOTE = re.compile(r"(?<![\w.>])(\w+)\s*\.\s*(ballot|any|all)\s*\(")


def namespaces(code: Code) -> set[str]:
    """The names that this file gives to the namespace. "" means that it needs none."""
    if _NAMESPACE not in code.words:
        return set()
    return {_NAMESPACE, *_ALIAS.findall(code.text), *([""] if _OPENED.search(code.text) else [])}


def ported(code: Code, spaces: set[str]) -> Iterator[Rewrite]:
    if not spaces:
        return
    tiles = {name for names in _TILE.findall(code.text) for name in names if name}
    for match, span in code.find(_VOTE) if tiles else ():
        if match[1] in tiles:
            name = f"ported_tile_{match[2]}"
            edits = code.replacing(span.start, span.end, f"{name}({match[1]}, ")
            yield Rewrite(WHAT, tuple(edits), needs=name)
    for match, span in code.find(_ALGORITHM) if not code.words.isdisjoint(_FUNCTIONS) else ():
        if (match["space"] or "") in spaces and (match["space"] or _is_ours(code, match, tiles)):
            name = f"ported_{match['name']}"
            edits = code.replacing(span.start, match.end("name"), name)
            yield Rewrite(WHAT, tuple(edits), needs=name)


def _is_ours(code: Code, match: re.Match[str], tiles: set[str]) -> bool:
    """A bare `reduce` may be the project's own, unless it is given a tile and a combiner."""
    if match["name"] in _COMBINERS:
        return match[0].endswith("<") and code.before(match.start()).endswith(",")
    arguments = code.arguments(code.span(*match.span("name"))) or ()
    is_whole = len(arguments) == 3 or (len(arguments) == 2 and match["name"] != "reduce")
    return is_whole and arguments[0].code in tiles
