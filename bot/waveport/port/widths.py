"""Decides which files keep CUDA's warps of 32, and which already follow the hardware's width.

Keeping warps of 32 is exact for any CUDA code, but only if a kernel, its helpers and its launch
all do. So files that share a header with lane code are decided together.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from waveport.cpp.text import Span
from waveport.cpp.variables import assignment_at
from waveport.findings import Assumption, Finding, Severity
from waveport.port import collectives, warp_size
from waveport.port.code import Code
from waveport.port.ownership import Declared
from waveport.project.files import SOURCE_SUFFIXES
from waveport.vendors.vocabulary import (
    BUILD_WIDTHS,
    COLLECTIVES,
    FRAMEWORK_WRAPPERS,
    WARP_PRIMITIVES,
    names_wave_width,
)

_FOLLOWS_THE_WAVE = BUILD_WIDTHS | {"__lane_id", "__builtin_amdgcn_wavefrontsize"}
_FOLLOWS_THE_WAVE |= {"HIPCUB_WARP_THREADS", *FRAMEWORK_WRAPPERS}
_CALLS = COLLECTIVES | WARP_PRIMITIVES | {collectives.PASTED}
_LANE_WORDS = _CALLS | warp_size.QUERIES | {"warpSize", *warp_size.CUB_LANES}
_BEFORE_64 = re.compile(r"(\w+)\W+6[34][uU]?\b")
_SPEAKS_OF_64_LANES = re.compile(
    r"\b(?:64|63|0x3[fF]|__popcll|__ffsll|__clzll)\b|>>\s*6\b|\b32\s*;[^;]*;[^)]*(?:>>|/)="
)
_FRAMEWORK_QUERY = re.compile(r"\bcuda\s*::\s*warp_size\s*\(")


def keeping_warps(
    closures: Sequence[Sequence[Code]], findings: Mapping[str, Sequence[Finding]]
) -> set[str]:
    """The paths of the files that do. Each closure is a file and its headers."""
    codes = {code.path: code for closure in closures for code in closure}
    warps = {p for p, code in codes.items() if _counts_on_warps(code, findings.get(p, ()))}
    is_wide = cache(follows_the_wave)
    groups: list[tuple[set[str], set[str]]] = []  # the files with lane code, and all that they read
    for root, *headers in closures:
        members = {root.path, *(code.path for code in headers if has_lane_code(code))}
        read = members.union(code.path for code in headers)
        for group in [group for group in groups if not members.isdisjoint(group[0])]:
            groups.remove(group)
            members, read = members | group[0], read | group[1]
        groups.append((members, read))
    return {
        path
        for members, read in groups
        if not members.isdisjoint(warps)
        if not _has_a_wide_wave(members, [codes[path] for path in read], is_wide)
        for path in members
    }


def follows_the_wave(code: Code) -> bool:
    return _asks_the_hardware(code) or _has_a_width_of_64(code)


def _has_a_wide_wave(
    members: Collection[str], read: Sequence[Code], is_wide: Callable[[Code], bool]
) -> bool:
    """A width that no file uses does not count, unless a header's lane code may serve others."""
    is_shared = any(not path.lower().endswith(SOURCE_SUFFIXES) for path in members)
    return any(
        is_shared or _asks_the_hardware(code) or _is_used(_set_to_64(code), read)
        for code in filter(is_wide, read)
    )


def _set_to_64(code: Code) -> set[str]:
    """What stands before each 63 or 64 that may be a width: its name, or a word like `return`."""
    names = {word for word in code.words if names_wave_width(word)}
    for branch, _ in code.amd_branches:
        names.update(_BEFORE_64.findall(code.text, branch.span.end, branch.end))
    return names


def _is_used(names: Collection[str], read: Sequence[Code]) -> bool:
    return not names or any(
        not code.tested.isdisjoint(names)
        or any(not _is_given_a_number(code, span) for _, span in code.spellings(names))
        for code in read
    )


def has_lane_code(code: Code) -> bool:
    return bool(code.support) or not code.words.isdisjoint(_LANE_WORDS)


def _counts_on_warps(code: Code, findings: Collection[Finding]) -> bool:
    if any("WARP32" in guard for guard in code.support):
        return True
    if code.words.isdisjoint(_CALLS) and not warp_size.is_relied_on(code):
        return False
    if not code.is_hip or any(
        call.has_narrow_literal for call in collectives.calls(code, Declared())
    ):
        return True
    faults = [f for f in findings if f.about_wave_width and f.severity.reaches(Severity.HIGH)]
    if any(fault.assumes is Assumption.MASK_OF_32_BITS for fault in faults):
        return True
    # HIP code that a safe fix mends stays as its author meant it.
    return not all(fault.fix for fault in faults) and not _SPEAKS_OF_64_LANES.search(code.text)


def _asks_the_hardware(code: Code) -> bool:
    """In a way that pinning `warpSize` would not reach."""
    if any(not code.defines(name) for name in code.words & _FOLLOWS_THE_WAVE):
        return True
    return "warp_size" in code.words and bool(_FRAMEWORK_QUERY.search(code.text))


def _has_a_width_of_64(code: Code) -> bool:
    for branch, others in code.amd_branches:
        if re.search(r"\b6[34][uU]?\b", code.text[branch.span.end : branch.end]) and any(
            re.search(r"\b3[12][uU]?\b", other.body.code)
            and len(other.body.code) < 200
            and not re.search(r"\b6[34][uU]?\b", other.body.code)
            for other in others
        ):
            return True
    # In code that knows only NVIDIA, a 64 is never the hardware's width.
    if "64" not in code.words or not (code.is_hip or code.amd_branches):
        return False
    widths = code.spellings(set(filter(names_wave_width, code.words)))
    given = (assignment_at(code.text, name.start, name.end) for _, name in widths)
    return any(each and re.match(r"[ (]*64[uU]?\b", each.value) for each in given)


def _is_given_a_number(code: Code, name: Span) -> bool:
    given = assignment_at(code.text, name.start, name.end)
    return given is not None and given.number is not None and not given.is_default
