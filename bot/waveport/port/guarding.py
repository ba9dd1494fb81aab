"""Edits that NVIDIA's build must not see: the lines are written twice, once for each vendor."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from waveport.cpp.brackets import Brackets
from waveport.cpp.text import Range
from waveport.findings import Edit, apply_edits
from waveport.port.code import Code
from waveport.port.rewrites import Rewrite, edits_of

_LONGEST_STATEMENT = 2_000


def amd_test(code: Code, *, negated: bool = False) -> str:
    """The line that opens AMD's side. A host compiler is told by the build which side it is on."""
    if code.needs_gpu_compiler:
        return f"#if{'n' * negated}def __HIPCC__"
    if negated:
        return "#if !defined(__HIPCC__) && !defined(__HIP_PLATFORM_AMD__)"
    return "#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__)"


def for_amd(code: Code, lines: str) -> str:
    return f"{amd_test(code)}\n{lines.strip()}\n#endif\n"


def two_sided(code: Code, lines: Range, amd: str, nvidia: str | None = None) -> Edit:
    """Puts `amd` in place of these whole lines, on AMD's side alone. It may be empty."""
    start, end = lines
    nvidia = code.file.text[start:end] if nvidia is None else nvidia
    opening = f"{amd_test(code)}\n{_ended(amd)}#else\n" if amd else amd_test(code, negated=True)
    added = code.inserting(start, _ended(opening).replace("\r\n", "\n")).text
    closing = code.inserting(end, "#endif\n" if nvidia.endswith("\n") else "\n#endif").text
    return Edit(code.path, start, end, added + nvidia + closing)


def _ended(lines: str) -> str:
    return lines if lines.endswith("\n") else lines + "\n"


def guarded(code: Code, rewrites: Sequence[Rewrite]) -> list[Rewrite]:
    """The same compatible rewrites, in a form that leaves NVIDIA's side its meaning."""
    for_both = [r for r in rewrites if r.suits_nvidia or code.is_amd_only(r.edits[0].start)]
    common, every = set(edits_of(for_both)), edits_of(rewrites)
    one_sided = [edit for edit in every if edit not in common]
    if not one_sided:
        return list(rewrites)
    round_brackets = Brackets(code.text, "()")
    blocks: list[Range] = []
    for start, end in sorted(_statement(code, edit, round_brackets) for edit in one_sided):
        if blocks and start <= blocks[-1][1]:
            start, end = blocks[-1][0], max(end, blocks.pop()[1])
        blocks.append((start, end))
    inside: dict[Range, list[Edit]] = {block: [] for block in blocks}
    for edit in every:
        block = blocks[bisect_right(blocks, edit.start, key=lambda block: block[0]) - 1]
        is_at_the_end = edit.start == block[1] and code.file.text[edit.start - 1] == "\n"
        if block[0] <= edit.start and edit.end <= block[1] and not is_at_the_end:
            inside[block].append(edit)
    doubled: dict[Edit, Edit] = {}
    for block, edits in inside.items():
        sides = (_edited(code, block, each) for each in (edits, common.intersection(edits)))
        doubled |= dict.fromkeys(edits, two_sided(code, block, *sides))
    return [
        replace(each, edits=tuple(dict.fromkeys(doubled.get(edit, edit) for edit in each.edits)))
        for each in rewrites
    ]


def _edited(code: Code, lines: Range, edits: Sequence[Edit] | set[Edit]) -> str:
    start, end = lines
    moved = (replace(edit, start=edit.start - start, end=edit.end - start) for edit in edits)
    return apply_edits(code.file.text[start:end].encode("latin-1"), moved).decode("latin-1")


def _statement(code: Code, edit: Edit, round_brackets: Brackets) -> Range:
    """Whole lines around `edit`, and whole calls, as a directive may not stand in a macro's."""
    lines = start, end = whole_lines(code, edit.start, edit.end)
    if code.is_in_directive(code.span(edit.start, edit.start)):
        return lines
    while end - start < _LONGEST_STATEMENT:
        before, after = (min(round_brackets.around(at), default=None) for at in (start, end))
        if before is None and after is None:
            has_directive = re.search(r"(?m)^[ \t]*#", code.file.masked[start:end])
            return lines if has_directive else (start, end)
        first = start if before is None else before
        last = end - 1 if after is None else round_brackets.partner(after)
        if (wider := whole_lines(code, first, last)) == (start, end):
            break
        start, end = wider
    return lines


def whole_lines(code: Code, start: int, end: int) -> Range:
    """The logical lines that hold these offsets, with the last one's line end."""
    text, masked = code.file.text, code.file.masked
    start = masked.rfind("\n", 0, start) + 1
    while start and text[max(0, start - 3) : start].rstrip("\r\n").endswith("\\"):
        start = masked.rfind("\n", 0, start - 1) + 1
    end = masked.find("\n", end) + 1 or len(text)
    while end < len(text) and text[max(0, end - 3) : end].rstrip("\r\n").endswith("\\"):
        end = masked.find("\n", end) + 1 or len(text)
    return start or (3 if text.startswith("\xef\xbb\xbf") else 0), end
