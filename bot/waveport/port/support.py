"""The few functions that a ported file carries with it, so that it needs no header of ours."""

import re
from collections.abc import Collection, Iterator, Mapping

from waveport.cpp.directives import Conditional, Include, Node
from waveport.cpp.text import Span
from waveport.findings import Edit
from waveport.port.code import GUARD_PREFIX, Code
from waveport.port.guarding import for_amd
from waveport.port.headers import implied
from waveport.port.pieces import is_supplied, pieces, pieces_for
from waveport.port.rewrites import Rewrite
from waveport.project.files import GPU_SUFFIXES
from waveport.vendors.headers import HIP_RUNTIME

_OPENING_COMMENT = re.compile(r"(?:(?://[^\n]*\n)+|/\*.*?\*/[ \t\r]*\n)(?:[ \t\r]*\n)+", re.DOTALL)


def preamble(
    code: Code,
    rewrites: Collection[Rewrite],
    headers: Mapping[Include, str],
    *,
    wants_runtime: bool,
    is_shared: bool,
    definitions: Mapping[str, str],
) -> Iterator[Rewrite]:
    """What the file lacks once `rewrites` are applied. `headers` has the includes' new names."""
    needing = [rewrite for rewrite in rewrites if rewrite.needs and is_supplied(rewrite.needs)]
    needed = pieces_for({rewrite.needs for rewrite in needing}) if needing else []
    guards = [GUARD_PREFIX + piece for piece in needed if not code.carries(piece)]
    if not (guards or wants_runtime or definitions):
        return
    first_use = min((r.edits[0].start for r in needing), default=len(code.text))
    start, includes = opening(code, first_use)
    # nvcc includes its runtime unasked, so the project's headers may rely on it too.
    early = includes[: next((i for i, x in enumerate(includes) if code.includes.get(x)), None)]
    has_runtime = any(headers.get(i, i.name) == HIP_RUNTIME for i in early)
    end = next_line(code, includes[-1].span.end) if includes else start
    if code.support:
        end = next_line(code, max(span.end for span in code.support.values()))
    support = "".join(f"\n{_guarded(code, guard)}\n" for guard in guards)
    if support and _is_written(code, end):
        support += "\n"
    top = "".join(definitions.values())
    if not has_runtime and not code.support:
        top += f"#include <{HIP_RUNTIME}>\n"
        top += "".join(f"#include <{name}>\n" for name in implied(code) if not is_shared)
    if top and start == end:
        top += support or ("\n" if _is_written(code, start) and not is_shared else "")
        support = ""
    if is_shared:
        top, support = (text and for_amd(code, text) for text in (top, support))
    if top:
        edits = (inserted(code, start, top),)
        if "#include" in top:
            yield Rewrite("headers", edits)
        yield from (Rewrite(f"a definition of `{name}`", edits) for name in definitions)
    if support:
        yield Rewrite("", (inserted(code, end, support),))


def _is_written(code: Code, line_start: int) -> bool:
    return bool(code.file.text[line_start : line_start + 200].partition("\n")[0].strip())


def _guarded(code: Code, guard: str) -> str:
    body = pieces()[guard.removeprefix(GUARD_PREFIX)]
    if not code.path.lower().endswith(GPU_SUFFIXES) and "__device__" in body:
        body = f"#ifdef __HIPCC__\n{body}\n#endif"  # a host compiler may read this header too
    return f"#ifndef {guard}\n#define {guard}\n{body}\n#endif"


def inserted(code: Code, offset: int, text: str) -> Edit:
    written = code.file.text
    if offset == len(written) and code.file.masked.strip() and not written.endswith("\n"):
        text = "\n" + text
    return code.inserting(offset, text)


def opening(code: Code, limit: int) -> tuple[int, list[Include]]:
    """Where a first include belongs, and the includes that stand before any code."""
    masked, text = code.file.masked, code.file.text
    start = 3 if text.startswith("\xef\xbb\xbf") else 0
    if comment := _OPENING_COMMENT.match(text, start):
        start = start if masked[start : comment.end()].strip() else comment.end()
    position = 0
    for begin, end in code.directives.ranges:
        if masked[position:begin].strip():
            break
        position = end
    limit = min(limit, position)
    nodes = code.directives.nodes
    if once := re.compile(r"\s*#\s*pragma\s+once").match(masked):
        start = next_line(code, once.end())
    if (guard := file_guard(code)) is not None:
        nodes = guard.branches[0].nodes
        start = next_line(code, _span(nodes[0]).end)
    includes = [n for n in nodes if isinstance(n, Include) and start <= n.span.end <= limit]
    if includes:  # a macro above the first include may be meant for it
        line = masked.rfind("\n", 0, includes[0].span.start) + 1
        is_conditional = any(isinstance(n, Conditional) and n.span.start < line for n in nodes)
        start = start if is_conditional else max(start, line)
    return start, includes


def file_guard(code: Code) -> Conditional | None:
    first, masked = next(iter(code.directives.nodes), None), code.file.masked
    if not isinstance(first, Conditional) or not first.is_include_guard or first.branches[1:]:
        return None
    defines = _span(first.branches[0].nodes[0])
    above = masked[: first.span.start] + masked[first.branches[0].span.end : defines.start]
    is_whole = ";" not in above and masked[first.span.end :].split() in ([], ["#endif"])
    return first if is_whole and not isinstance(first.branches[0].nodes[0], Conditional) else None


def _span(node: Node) -> Span:
    return node.span if hasattr(node, "span") else node.body


def next_line(code: Code, offset: int) -> int:
    return code.file.masked.find("\n", offset) + 1 or len(code.file.masked)
