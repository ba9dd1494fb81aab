"""Shuffles and votes lose their 32-bit masks, and keep the reach that they had."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from waveport.cpp.text import Span
from waveport.findings import Edit
from waveport.port.code import Code
from waveport.port.ownership import Declared, is_own
from waveport.port.rewrites import Alias, Rewrite
from waveport.vendors.vocabulary import COLLECTIVES, POLLS, SHUFFLES

_CAST = (
    r"(?:\((?:unsigned|int|unsignedint|u?int32_t)\)|(?:static_cast<\w+>|unsigned|uint32_t)(?=\())"
)
_EVERY_LANE = re.compile(
    rf"(?:{_CAST}|\()*(?:0xf{{8}}[ul]*|4294967295[ul]*|~0u?|-1u?|UINT(?:32)?_MAX)\)*", re.IGNORECASE
)
_NARROW_LITERAL = re.compile(r"\(*(?:0x[0-9a-f]{1,8}|0b[01]{1,32}|\d{1,10})u?\)*", re.IGNORECASE)
_MAY_HAVE_EFFECTS = re.compile(
    r'\+\+|--|(?<![=!<>])=(?!=)|"|\b(?!__|warp32_|unsigned|uint)\w+\s*\('
)


PASTED = "__shfl_"  # as in `__shfl_##direction##_sync`
_PASTED_SHUFFLE = re.compile(r"\b__shfl_(\s*##\s*\w+)\s*##\s*_sync\b")


class Reach(Enum):
    WARP = auto()  # 32 lanes, as on NVIDIA
    WAVE = auto()


@dataclass(frozen=True)
class CollectiveCall:
    name: Span
    arguments: tuple[Span, ...] | None  # None where a macro hides them

    @property
    def intrinsic(self) -> str:
        return self.name.code

    @property
    def takes_mask(self) -> bool:
        return self.intrinsic.endswith("_sync") or self.intrinsic == "__syncwarp"

    @property
    def mask(self) -> Span | None:
        return self.arguments[0] if self.takes_mask and self.arguments else None

    @property
    def names_every_lane(self) -> bool:
        return bool(self.mask and _EVERY_LANE.fullmatch(re.sub(r"[ ']", "", self.mask.code)))

    @property
    def has_narrow_literal(self) -> bool:
        return self.names_every_lane or bool(
            self.mask and _NARROW_LITERAL.fullmatch(self.mask.code)
        )


def calls(code: Code, own: Declared) -> Iterator[CollectiveCall]:
    for _, span in code.spellings(COLLECTIVES):
        if not is_own(code, span, own) and not code.before(span.start).endswith((".", "->")):
            yield CollectiveCall(span, code.arguments(span))


def ported(code: Code, call: CollectiveCall, reach: Reach, any_type: bool) -> Iterator[Rewrite]:
    """`any_type` is for a value that HIP's own shuffles may not take."""
    if call.intrinsic in SHUFFLES:
        rewrites = _shuffle(code, call, reach, any_type)
    elif call.intrinsic == "__syncwarp":
        rewrites = _barrier(code, call)
    else:
        rewrites = _vote(code, call, reach)
    # ROCm's own libraries call the forms without a mask, and mean the whole wave.
    has_alias = reach is Reach.WARP and (call.takes_mask or call.intrinsic == "__activemask")
    alias = Alias(call.intrinsic, _in_a_warp(call.intrinsic)) if has_alias else None
    return (replace(rewrite, alias=alias) for rewrite in rewrites)


def pasted(code: Code) -> Iterator[Rewrite]:
    for match, span in code.find(_PASTED_SHUFFLE) if PASTED in code.words else ():
        edits = (span.replaced_by(f"warp32_shfl_{match[1]}"),)
        for name in ("__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync"):
            alias = Alias(name, _in_a_warp(name))
            yield Rewrite("shuffles kept to 32 lanes", edits, alias.body, alias)


def _in_a_warp(intrinsic: str) -> str:
    return "warp32_" + re.sub(r"(_sync|mask|64)$", "", intrinsic.strip("_"))


def _shuffle(code: Code, call: CollectiveCall, reach: Reach, any_type: bool) -> Iterator[Rewrite]:
    """The lanes of a wave run together, so a mask adds nothing, and a wrong one traps."""
    operands = (call.arguments or ())[call.takes_mask :]
    what = "shuffles kept to 32 lanes" if reach is Reach.WARP else "32-bit masks"
    name = call.intrinsic.removesuffix("_sync")
    name = f"ported{name[1:]}" if any_type else name
    edits = []
    if call.takes_mask:
        if not call.mask or len(operands) not in (2, 3):
            if reach is Reach.WARP:
                yield _through_support(what, call)
            return
        maskless = call.name.replaced_by(name)
        if _MAY_HAVE_EFFECTS.search(call.mask.code):
            edits = [maskless, *_discarding(call.mask), operands[0].followed_by(")")]
        else:
            edits = [maskless, *_without_mask(code, call)]
    if len(operands) == 2 and reach is Reach.WARP:
        edits.append(operands[1].followed_by(", 32"))
    if edits:
        yield Rewrite(what, tuple(edits), needs=name if call.takes_mask else "")


def _barrier(code: Code, call: CollectiveCall) -> Iterator[Rewrite]:
    if call.arguments is None or (call.mask and _MAY_HAVE_EFFECTS.search(call.mask.code)):
        yield _through_support("32-bit masks", call)
    elif call.mask:
        yield Rewrite("32-bit masks", tuple(code.replacing(call.mask.start, call.mask.end)))


def _vote(code: Code, call: CollectiveCall, reach: Reach) -> Iterator[Rewrite]:
    has_operand = call.mask is not None and len(call.arguments or ()) > 1
    if reach is Reach.WARP:
        dropped = _without_mask(code, call) if has_operand and call.names_every_lane else []
        yield _through_support("votes kept to 32 lanes", call, *dropped)
    elif call.mask and has_operand and call.intrinsic in POLLS | {"__ballot_sync"}:
        maskless = call.name.replaced_by(call.intrinsic.removesuffix("_sync"))
        yield Rewrite("32-bit masks", (maskless, *_without_mask(code, call)))
    elif call.mask:
        active = code.replacing(call.mask.start, call.mask.end, "__activemask()")
        yield Rewrite("32-bit masks", tuple(active))


def _through_support(what: str, call: CollectiveCall, *edits: Edit) -> Rewrite:
    name = _in_a_warp(call.intrinsic)
    return Rewrite(what, (call.name.replaced_by(name), *edits), needs=name)


def _without_mask(code: Code, call: CollectiveCall) -> list[Edit]:
    assert call.arguments
    mask, operand = call.arguments[:2]
    end = code.text.index(",", mask.end) + 1
    gap = code.file.text[end : operand.start]
    return code.replacing(mask.start, end + len(gap) - len(gap.lstrip(" \t")))


def _discarding(mask: Span) -> list[Edit]:
    return [mask._replace(end=mask.start).replaced_by("((void)("), mask.followed_by(")")]
