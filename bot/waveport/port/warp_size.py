"""Every way in which code learns the hardware's width gives 32 again."""

import re
from collections.abc import Iterator

from waveport.cpp.brackets import split_arguments
from waveport.cpp.text import Span, words_of
from waveport.cpp.variables import declarations
from waveport.port.code import Code
from waveport.port.ownership import Declared, is_own
from waveport.port.rewrites import Alias, Rewrite
from waveport.vendors.vocabulary import WARP_PRIMITIVES, WIDTH_ATTRIBUTES

QUERIES = WIDTH_ATTRIBUTES | {"CU_DEVICE_ATTRIBUTE_WARP_SIZE"}
CUB_LANES = {"LaneId": "warp32_lane_id"} | {
    f"LaneMask{side}": f"warp32_lane_mask_{side.lower()}" for side in ("Lt", "Le", "Gt", "Ge")
}

WARP_SIZE = Alias("warpSize", "32")

WHAT = "uses of the warp size, now 32"
_OBJECT = re.compile(
    r"(?:(?:\w+(?:\([^()]*\)|\[[^\[\]]*\])*|\(\s*\*\s*\w+\s*\))\s*(?:\.|->|::)\s*)+$"
)
_PROPERTIES = ("cudaDeviceProp", "hipDeviceProp_t")
_QUERY = re.compile(
    rf"\b(?:cuda|hip|cu)DeviceGetAttribute(?=\s*\([^;]{{1,200}}?,\s*(?:{'|'.join(QUERIES)})\s*,)"
)
_PRIMITIVE = re.compile(rf"\b(?:{'|'.join(WARP_PRIMITIVES)})\s*<((?:[^<>;]|<[^<>;]*>){{1,200}})>")
_CUB_LANE = re.compile(rf"(?<![\w:])(?:::)?cub\s*::\s*({'|'.join(CUB_LANES)})\b")
_PRINTS = re.compile(r"\b(?:f?printf|cout|cerr)\b")


def is_relied_on(code: Code) -> bool:
    """Whether device code uses the hardware's width, or a launch beside a kernel may."""
    launches = "<<<" in code.text and "__global__" in code.words and not code.is_hip
    if launches and not code.words.isdisjoint(QUERIES):
        return True
    if "cub" in code.words and not code.is_hip and _CUB_LANE.search(code.text):
        return True
    return any(
        not code.before(span.start).endswith((".", "->"))
        or (launches and not _is_shown(code, span))
        for _, span in code.spellings({"warpSize"})
    )


def _is_shown(code: Code, member: Span) -> bool:
    """A report on the device keeps its true width."""
    statement = re.split(r"[;{}]", code.before(member.start))[-1]
    return bool(_PRINTS.search(statement)) and code.after(member.end).startswith(
        (",", ")", "<<", ";")
    )


def pinned(code: Code, own: Declared) -> Iterator[Rewrite]:
    if "warpSize" in code.words:
        yield from _pinned_warp_size(code, own)
    for _, span in code.find(_QUERY) if not code.words.isdisjoint(QUERIES) else ():
        yield Rewrite(WHAT, (span.replaced_by("warp32_get_size"),), needs="warp32_get_size")
    if not code.words.isdisjoint(("cub", "hipcub")):
        for _, span in code.spellings({"CUB_PTX_WARP_THREADS"}):
            yield Rewrite(WHAT, (span.replaced_by("32"),))
        for match, span in code.find(_CUB_LANE):
            name = CUB_LANES[match[1]]
            yield Rewrite(WHAT, tuple(code.replacing(span.start, span.end, name)), needs=name)
        for match, _ in code.find(_PRIMITIVE):  # hipCUB's default is the whole wave
            listed = split_arguments(code.text, *match.span(1))
            if len(listed) == 1:
                yield Rewrite(WHAT, (code.span(*listed[0]).followed_by(", 32"),), suits_nvidia=True)


def _pinned_warp_size(code: Code, own: Declared) -> Iterator[Rewrite]:
    for _, span in code.spellings({"warpSize"}):
        before, after = code.before(span.start), code.after(span.end)
        if re.match(r"=(?!=)|\(", after):
            continue
        if before.endswith((".", "->")):
            yield from _pinned_member(code, span, "warpSize" in own.members)
        elif before.endswith("::"):
            if not re.search(r"[\w>]::$", before):
                start = code.text.rindex("::", 0, span.start)
                yield Rewrite(WHAT, tuple(code.replacing(start, span.end, "32")))
        elif not is_own(code, span, own):
            yield Rewrite(WHAT, (span.replaced_by("32"),), alias=WARP_SIZE, suits_nvidia=True)


def _pinned_member(code: Code, member: Span, has_namesake: bool) -> Iterator[Rewrite]:
    window = max(0, member.start - 120)
    owner = _OBJECT.search(code.text, window, member.start)
    if (
        not owner
        or _is_shown(code, member)
        or code.before(owner.start()).endswith((".", "->", "::"))
    ):
        return
    types = (each for name in words_of(owner[0]) for _, each in declarations(code.text, name))
    if (
        not has_namesake
        or "Properties" in owner[0]
        or any(t.startswith(_PROPERTIES) for t in types)
    ):
        yield Rewrite(WHAT, tuple(code.replacing(owner.start(), member.end, "32")))
