"""Finding the commands in a comment."""

import re
from itertools import dropwhile, islice, takewhile

from markdown_it import MarkdownIt

PREFIX = "/port"
MAX_LINE_CHARACTERS = 500
MAX_REST_CHARACTERS = 2_000

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_COMMAND = re.compile(rf" {{0,3}}{PREFIX}(\s|$)", re.IGNORECASE)
_SPAN_OR_COMMENT = re.compile(r"(?<!`)(`++)[^`]*+\1|<!--.*?(?:-->|\Z)", re.DOTALL)
_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|q|code|pre|samp|tt|details)(?![\w-])", re.IGNORECASE)
# Some mail programs append the message that they answer with no `>` before its lines.
_ANSWERED_MAIL = re.compile(
    r"^(?:-{2,} ?Original Message|(?:_{20,}\r?\n)?From: .*\n(?:Sent|Date): |_{20,}\r?\n\w+ ?: )",
    re.IGNORECASE | re.MULTILINE,
)


def command_lines(body: str) -> list[str]:
    """The lines that start with the prefix, and that GitHub shows as the author's own prose."""
    if PREFIX not in body.lower():
        return []
    commands, open_tags, is_prose = [], 0, False
    for block in _BLOCKS.parse(_ANSWERED_MAIL.split(body, maxsplit=1)[0]):
        if block.type != "inline":
            is_prose = block.type == "paragraph_open" and block.level == 0
        if block.type not in ("inline", "html_block"):
            continue
        for line in _SPAN_OR_COMMENT.sub(_on_one_line, block.content).split("\n"):
            if is_prose and not open_tags and _COMMAND.match(line):
                # One character too many is kept, so that the parser sees that it is too long.
                commands.append(line.strip()[: MAX_LINE_CHARACTERS + 1])
            for closes in _QUOTING_TAG.findall(_SPAN_OR_COMMENT.sub("", line)):
                open_tags = max(0, open_tags - 1) if closes else open_tags + 1
    return commands


def words_after_command(body: str, command: str) -> str:
    """What follows the command's line, less quotations and a mail's signature."""
    own = _ANSWERED_MAIL.split(body, maxsplit=1)[0].splitlines()
    after = dropwhile(lambda line: line.strip() != command, own)
    kept = takewhile(lambda line: line.strip() != "--", islice(after, 1, None))
    rest = "\n".join(line for line in kept if not line.lstrip().startswith(">"))
    return rest.strip()[:MAX_REST_CHARACTERS]


def _on_one_line(span: re.Match[str]) -> str:
    return span[0].replace("\n", " ")
