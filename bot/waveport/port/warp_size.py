"""Every way in which code learns the hardware's width gives 32 again."""

import re
from collections.abc import Iterator

from waveport.port.code import Code
from waveport.port.rewrites import Rewrite
from waveport.source.outline import split_arguments
from waveport.source.text import Range, Span
from waveport.source.vocabulary import WARP_PRIMITIVES

QUERIES = frozenset(
    {"cudaDevAttrWarpSize", "hipDeviceAttributeWarpSize", "CU_DEVICE_ATTRIBUTE_WARP_SIZE"}
)

_WHAT = "uses of the warp size, now 32"
_WARP_SIZE = re.compile(r"\bwarpSize\b")
_DECLARED = re.compile(
    r"\b(?:int|unsigned|long|short|auto|\w+_t|uint)(?:\s+const)?[\s&]+warpSize\b"
)
_OBJECT = re.compile(
    r"(?:(?:\w+(?:\([^()]*\)|\[[^\[\]]*\])*|\(\s*\*\s*\w+\s*\))\s*(?:\.|->|::)\s*)+$"
)
_PROPERTIES = re.compile(r"\b(?:cudaDeviceProp|hipDeviceProp_t)\b[\s*&]*(?:const[\s*&]+)?(\w+)")
_QUERY = re.compile(
    rf"\b(?:cuda|hip|cu)DeviceGetAttribute(?=\s*\([^;]{{1,200}}?,\s*(?:{'|'.join(QUERIES)})\s*,)"
)
_PRIMITIVE = re.compile(rf"\b(?:{'|'.join(WARP_PRIMITIVES)})\s*<((?:[^<>;]|<[^<>;]*>){{1,200}})>")
_CUB_WIDTH = re.compile(r"\bCUB_PTX_WARP_THREADS\b")


def declares_warp_size(code: Code) -> bool:
    return "warpSize" in code.words and bool(_DECLARED.search(code.text))


def uses_hardware_width(code: Code) -> bool:
    """In device code, that is."""
    uses = code.find(_WARP_SIZE) if "warpSize" in code.words else ()
    return any(not code.before(span.start).endswith((".", "->")) for _, span in uses)


def pinned(code: Code, has_own_member: bool) -> Iterator[Rewrite]:
    """`has_own_member` is whether anything in reach declares a `warpSize` of its own."""
    if "warpSize" in code.words:
        yield from _pinned_warp_size(code, has_own_member)
    for _, span in code.find(_QUERY) if not code.words.isdisjoint(QUERIES) else ():
        yield Rewrite(_WHAT, (span.replaced_by("warp32_get_size"),), needs="warp32_get_size")
    if not code.words.isdisjoint(("cub", "hipcub")):
        for _, span in code.find(_CUB_WIDTH):
            yield Rewrite(_WHAT, (span.replaced_by("32"),))
        for match, _ in code.find(_PRIMITIVE):  # hipCUB's default is the whole wave
            listed = split_arguments(code.text, *match.span(1))
            if len(listed) == 1:
                yield Rewrite(_WHAT, (code.span(*listed[0]).followed_by(", 32"),))


def _pinned_warp_size(code: Code, has_own_member: bool) -> Iterator[Rewrite]:
    if any(macro.name == "warpSize" for macro in code.macros):
        return
    shadowed = _own_scopes(code)
    properties = {match[1] for match, _ in code.find(_PROPERTIES)}
    for _, span in code.find(_WARP_SIZE):
        before, after = code.before(span.start), code.after(span.end)
        if re.match(r"=(?!=)|\(", after):
            continue
        if before.endswith((".", "->")):
            yield from _pinned_member(code, span, properties if has_own_member else None)
        elif before.endswith("::"):
            if not re.search(r"[\w>]::$", before):
                start = code.text.rindex("::", 0, span.start)
                yield Rewrite(_WHAT, tuple(code.replacing(start, span.end, "32")))
        elif not any(start <= span.start < end for start, end in shadowed):
            yield Rewrite(_WHAT, (span.replaced_by("32"),))


def _pinned_member(code: Code, member: Span, properties: set[str] | None) -> Iterator[Rewrite]:
    window = max(0, member.start - 120)
    owner = _OBJECT.search(code.text, window, member.start)
    if not owner or code.before(owner.start()).endswith((".", "->", "::")):
        return
    names = re.findall(r"\w+", owner[0])
    if properties is None or any(n in properties or "Properties" in n for n in names):
        yield Rewrite(_WHAT, tuple(code.replacing(owner.start(), member.end, "32")))


def _own_scopes(code: Code) -> list[Range]:
    """Where the project's own `warpSize` hides the built-in one."""
    scopes: list[Range] = []
    for match, _ in code.find(_DECLARED):
        if not scopes or match.start() >= scopes[-1][1]:
            is_parameter = code.before(match.start()).removesuffix("const").rstrip()[-1:] in "(,<"
            scopes.append((match.start(), _end_of_scope(code.text, match.end(), is_parameter)))
    return scopes


def _end_of_scope(text: str, start: int, is_parameter: bool) -> int:
    if is_parameter:
        body = re.compile(r"[{;]").search(text, start)
        if not body or body[0] == ";":
            return body.end() if body else len(text)
        start = body.end()
    depth = 0
    for brace in re.compile(r"[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return brace.start()
    return len(text)
