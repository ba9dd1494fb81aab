"""Tests of CUDA's own macros that would keep AMD out of code which it needs and can build."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from waveport.cpp import conditions
from waveport.cpp.conditions import Absent, Definition
from waveport.cpp.directives import Branch, Conditional, Include, walk
from waveport.cpp.macros import Macro, predefined
from waveport.cpp.text import Span, blank_ranges, words_of
from waveport.findings import Edit
from waveport.port.rewrites import Rewrite
from waveport.vendors.headers import hip_counterpart, is_nvidia_header
from waveport.vendors.hipnames import lacks_counterpart
from waveport.vendors.libraries import library_of_header
from waveport.vendors.macros import A100, CUDA_VERSION_MACROS, nvcc_macros
from waveport.vendors.naming import names_amd

NUMBERED = CUDA_VERSION_MACROS | {"__CUDA_ARCH__"}
MACROS = NUMBERED | {"__CUDACC__"}

_WHAT = "tests of CUDA's macros that kept AMD out"
_VALUES = nvcc_macros(A100)
_NVIDIA = {name: predefined(name, value) for name, value in _VALUES.items() if name in MACROS}
_USE = re.compile(
    rf"(?P<defined>\bdefined[\s(]*)?\b(?P<name>{'|'.join(sorted(MACROS))})\b"
    r"(?:\s*(?P<operator>[<>]=?)\s*(?P<number>\d{1,9})\b)?"
)
_NVIDIA_ONLY = re.compile(
    r"\b(?:asm|__asm|__asm__|nvcuda|wmma|cutlass|cute|__nanosleep|__pipeline_\w+|__cvta_\w+"
    r"|__nvvm_\w+|this_cluster|memcpy_async|__CUDA_ARCH__|cuda\s*::)\b"
)
_FOR_OLD_GPUS = re.compile(r"\bdouble\s+atomicAdd\s*\(|^\s*return\s*;\s*$")


class Opened(NamedTuple):
    branches: list[Branch]  # those that an AMD build can take afterwards
    rewrite: Rewrite


def opened(
    conditional: Conditional, on_amd: list[Branch], loses: bool, knows_amd: bool, is_shared: bool
) -> Opened | None:
    """Lets AMD take NVIDIA's branch, unless it has a fallback or could not build that one."""
    on_nvidia = taken(conditional, lambda name: _NVIDIA.get(name, Absent.UNKNOWN))
    gained = [branch for branch in on_nvidia if branch not in on_amd]
    shed = [branch for branch in on_amd if branch not in on_nvidia]
    uses = [
        (branch, use)
        for branch in conditional.branches
        for use in _USE.finditer(branch.span.file.masked, branch.test.start, branch.test.end)
    ]
    if not (gained or shed) or not all(_exists(*use) or use[1]["number"] for use in uses):
        return None
    builds = all(map(_is_portable, gained))
    names = {use["name"] for _, use in uses}
    if names == {"__CUDACC__"}:
        wanted = "__HIP" not in conditional.span.file.masked and (builds or not shed)
    elif knows_amd and not loses:
        wanted = False
    elif names <= {"__CUDA_ARCH__", "__CUDACC__"} and all(_exists(*use) for use in uses):
        wanted = builds  # it tells the device from the host
    elif shed:
        is_stale = any(_FOR_OLD_GPUS.search(branch.body.code) for branch in shed) or (
            "__CUDA_ARCH__" not in names and not any(map(_sets_a_switch, gained))
        )
        wanted = builds and (loses or is_stale)
    else:
        wanted = builds and (loses or not any(map(_sets_a_switch, gained)))
    edits = tuple(edit for use in uses for edit in _as_on_nvidia(*use, is_shared))
    if not wanted or not edits:
        return None
    in_host_pass = on_amd if "__CUDA_ARCH__" in names else []
    branches = [b for b in conditional.branches if b in on_nvidia or b in in_host_pass]
    return Opened(branches, Rewrite(_WHAT, edits, suits_nvidia=True))


def giving_way(conditional: Conditional, for_amd: Branch) -> Iterator[Rewrite]:
    """hipify renames `__CUDACC__`, so that nvcc's branch would hide AMD's own below it."""
    above = takewhile(lambda branch: branch is not for_amd, conditional.branches)
    for branch in above if any(map(names_amd, for_amd.words)) else ():
        if branch.words == {"__CUDACC__"} and "!" not in (token.text for token in branch.tokens):
            file, keyword = branch.span.file, branch.keyword.removesuffix("def")
            start = file.masked.index(branch.keyword, branch.span.start)
            test = f"{keyword} defined(__CUDACC__) && !defined(__HIP__)"
            edit = Edit(file.path, start, branch.test.end, test)
            yield Rewrite(_WHAT, (edit,), suits_nvidia=True)


def taken(conditional: Conditional, lookup: Callable[[str], Definition]) -> list[Branch]:
    """The branches that a build with these macros may take."""
    possible = []
    for branch in conditional.branches:
        holds = conditions.evaluate(branch.tokens, lookup)
        if holds is not False:
            possible.append(branch)
        if holds:
            break
    return possible


def _exists(branch: Branch, use: re.Match[str]) -> bool:
    """Whether the test only asks if the macro is set."""
    alone = branch.test.code.lstrip("! ") == use["name"]
    return bool(use["defined"]) or alone


def _as_on_nvidia(branch: Branch, use: re.Match[str], is_shared: bool) -> list[Edit]:
    file, name = branch.span.file, use["name"]
    hip = "__HIP_DEVICE_COMPILE__" if name == "__CUDA_ARCH__" else "__HIPCC__"
    if _exists(branch, use) and is_shared:
        return [_either(branch, use, hip)]
    if _exists(branch, use):
        return [Span(file, *use.span("name")).replaced_by(hip)]
    limit = int(use["number"]) + (use["operator"] in (">", "<="))
    if not 0 < limit <= int(_VALUES[name]):
        return []
    added = f" || defined({hip})" if ">" in use["operator"] else f" && !defined({hip})"
    comparison = Span(file, *use.span())
    if comparison.code == branch.test.code:
        return [comparison.followed_by(added)]
    return [Edit(file.path, use.start(), use.start(), "("), comparison.followed_by(f"{added})")]


def _either(branch: Branch, use: re.Match[str], hip: str) -> Edit:
    file, name = branch.span.file, use["name"]
    either = f"defined({name}) || defined({hip})"
    if branch.keyword.endswith("def"):
        keyword = branch.keyword.removesuffix("def").removesuffix("n")
        test = f"!defined({name}) && !defined({hip})" if "ndef" in branch.keyword else either
        start = file.masked.index(branch.keyword, branch.span.start)
        return Edit(file.path, start, use.end(), f"{keyword} {test}")
    end = file.masked.index(")", use.end()) + 1 if "(" in use[0] else use.end("name")
    whole = Span(file, use.start(), end)
    either = either if use["defined"] else f"{name} || defined({hip})"
    return whole.replaced_by(either if whole.code == branch.test.code else f"({either})")


def _is_portable(branch: Branch) -> bool:
    file, start, end = branch.body
    nested = [
        (node.span.start - start, node.span.end - start)
        for node in branch.nodes
        if isinstance(node, Conditional) and "__CUDA_ARCH__" in node.words
    ]
    code = blank_ranges(file.masked[start:end], nested)
    for include in (node for node in branch.nodes if isinstance(node, Include)):
        library = library_of_header(include.name)
        has_counterpart = library.drop_in if library else hip_counterpart(include.name)
        if is_nvidia_header(include.name) and not has_counterpart:
            return False
    return not _NVIDIA_ONLY.search(code) and not any(map(lacks_counterpart, words_of(code)))


def _sets_a_switch(branch: Branch) -> bool:
    """What a feature macro turns on elsewhere cannot be judged here."""
    macros = (node for node in walk(branch.nodes) if isinstance(node, Macro))
    return any(macro.text.strip() in ("", "1", "true") for macro in macros)
