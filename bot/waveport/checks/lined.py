"""A file's outline, with code that can be read by line number."""

from dataclasses import replace

from waveport.cpp.outline import Outline
from waveport.findings import Skipped
from waveport.project.project import Project


def lined_outline(project: Project, path: str) -> Outline | Skipped:
    """An outline keeps offsets, but blanks the line ends inside a block comment."""
    outline = project.outline(path)
    if isinstance(outline, Skipped):
        return outline
    lines, start = [], 0
    for line in project.files.content(path).split(b"\n"):
        lines.append(outline.code[start : start + len(line)].removesuffix("\r"))
        start += len(line) + 1
    return replace(outline, code="\n".join(lines))
