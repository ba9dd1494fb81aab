"""Finding the commands in a comment."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

PREFIX = "/port"
MAX_LINE_CHARACTERS = 500

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_COMMAND = re.compile(rf" {{0,3}}{PREFIX}(\s|$)", re.IGNORECASE)
_HIDDEN = re.compile(r"(?<!`)(`++)[^`]*+\1|<!--.*?(?:-->|\Z)", re.DOTALL)


def command_lines(body: str) -> list[str]:
    """The lines that start with the prefix, and that GitHub shows as the author's own prose."""
    if PREFIX not in body.lower():
        return []
    paragraphs = (
        _HIDDEN.sub(_on_one_line, content.content)
        for opening, content in pairwise(_BLOCKS.parse(body))
        if opening.type == "paragraph_open" and opening.level == 0
    )
    lines = (line for paragraph in paragraphs for line in paragraph.split("\n"))
    # One character too many is kept, so that the parser sees that the line is too long.
    return [line.strip()[: MAX_LINE_CHARACTERS + 1] for line in lines if _COMMAND.match(line)]


def _on_one_line(span: re.Match[str]) -> str:
    return span[0].replace("\n", " ")
