"""Cooperative groups get tiles of our own where HIP's lack, in some release, what is used."""

import re
from collections.abc import Collection, Iterator

from waveport.cpp.directives import Include
from waveport.cpp.variables import assignments
from waveport.port.code import Code
from waveport.port.rewrites import Alias, Rewrite, supported

_WHAT = "cooperative groups"
_NAMESPACE = Alias("cooperative_groups", "ported_groups")
_COMBINERS = ("plus", "less", "greater", "bit_and", "bit_or", "bit_xor")
_ALGORITHMS = {
    "reduce": "GROUP_REDUCE",
    "labeled_partition": "GROUP_LABELS",
    **dict.fromkeys(("inclusive_scan", "exclusive_scan"), "GROUP_SCANS"),
    **{name: f"GROUP_{name.upper()}" for name in _COMBINERS},
}
_HEADERS = ("cooperative_groups/reduce.h", "cooperative_groups/scan.h")
_ALGORITHM_CALL = re.compile(
    r"\b(?:cg|cooperative_groups)\s*::\s*(?:reduce|(?:in|ex)clusive_scan|labeled_partition)\b"
)
_TILES = ("tiled_partition", "thread_block_tile")
_LACKING = re.compile(r"\.\s*(?:ballot|any|all|shfl\w*|num_threads)\s*\(")
_WIDE_TILE = re.compile(
    r"\btiled_partition(?=\s*<(?!\s*(?:1|2|4|8|16|32)[uU]?\s*>)\s*(?P<size>\w*))|\bblock_tile_memory"
)
_SMALL = (1, 2, 4, 8, 16, 32)
_ONLY_HIPS = ("binary_partition", "match_any", "match_all", "this_thread")


def needs_our_tiles(codes: Collection[Code]) -> bool:
    """One answer for all files, as they share the alias of the namespace."""
    if not any(_NAMESPACE.name in code.words or _NAMESPACE.body in code.words for code in codes):
        return False
    if any(map(uses_algorithms, codes)):
        return True
    if any(code.carries("TILES") or _NAMESPACE.body in code.words for code in codes):
        return True
    if any(not code.words.isdisjoint(_ONLY_HIPS) for code in codes):
        return False
    with_tiles = (code.text for code in codes if not code.words.isdisjoint(_TILES))
    return any(_LACKING.search(text) or _WIDE_TILE.search(text) for text in with_tiles)


def ported(code: Code, has_algorithms: bool, around: Collection[Code]) -> Iterator[Rewrite]:
    for _, span in code.spellings({_NAMESPACE.name}):
        yield Rewrite(_WHAT, (span.replaced_by(_NAMESPACE.body),), _NAMESPACE.body, _NAMESPACE)
    uses = list(code.spellings(_ALGORITHMS)) if has_algorithms else []
    wanted = {
        _ALGORITHMS[name]: span
        for name, span in uses
        if code.after(span.end).startswith(("(", "<"))
        if not code.before(span.start).endswith((".", "std::", "thrust::"))
    }
    if "GROUP_SCANS" in wanted:
        wanted.setdefault("GROUP_PLUS", wanted["GROUP_SCANS"])
    if "GROUP_REDUCE" in wanted and any("coalesced_threads" in each.words for each in around):
        wanted["GROUP_COALESCED_REDUCE"] = wanted["GROUP_REDUCE"]
    if not code.words.isdisjoint(("tiled_partition", "block_tile_memory")):
        wide = (span for use, span in code.find(_WIDE_TILE) if not _is_small(use["size"], around))
        wanted.update(("WIDE_TILES", span) for span in wide)
    yield from (supported("", span, piece) for piece, span in wanted.items())


def _is_small(size: str | None, codes: Collection[Code]) -> bool:
    """Whether it is a constant of the project that is at most 32 wherever it is set."""
    if not size or not size.isidentifier():
        return False
    given = [each for code in codes if size in code.words for each in assignments(code.text, size)]
    return bool(given) and all(each.number in _SMALL and not each.is_default for each in given)


def uses_algorithms(code: Code) -> bool:
    """Their header may stand on NVIDIA's side of an earlier port, or come with a library's."""
    names = (include.name for include in code.directives.all(Include))
    is_called = not code.words.isdisjoint(_ALGORITHMS) and _ALGORITHM_CALL.search(code.text)
    return bool(is_called) or any(name in _HEADERS for name in names)
