"""Markdown in which untrusted text stays text: no mention, link, image, marker or broken table."""

import re
from collections.abc import Iterable, Sequence

MAX_BODY_BYTES = 60_000
CUT_NOTICE = "\n\n*Cut off at GitHub's size limit.*"

_JOINER = "\u2060"  # invisible, and ends a mention, a reference or an address
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
# GitHub knows no code span of over 80 backticks, and lets 255 close a fence of any length.
_LONG_TICKS = re.compile("`{64}(?=`)")
# A runner obeys ##[name] anywhere in a line of its log, and its search skips weightless characters.
_OLD_COMMAND = re.compile(r"#[^\0-\x7f]*+#[^\0-\x7f]*+(?=\[)")
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_LINKS_ITSELF = re.compile(
    r"@(?=\S)|#(?=\w)|:(?=//|[\w+-]+:)|www(?=\.|$)|GH(?=-\d)|^(?=/)", re.IGNORECASE
)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_FENCE = re.compile(r"^(`{3,})(.*)$", re.MULTILINE)


def printable(untrusted: str) -> str:
    """Without what could drive a terminal or a runner, hide or reorder text, or outrun a fence."""
    visible = _INVISIBLE.sub("\ufffd", untrusted.replace("\r\n", "\n"))
    return _LONG_TICKS.sub(r"\g<0> ", _OLD_COMMAND.sub(r"\g<0> ", visible))


def text(untrusted: str) -> str:
    """One line of prose."""
    return _escaped(_one_line(untrusted))


def code(untrusted: str) -> str:
    content = _without_markers(_one_line(untrusted)) or " "
    ticks = "`" * (_longest_ticks(content) + 1)
    padding = " " if "`" in content else ""
    return f"{ticks}{padding}{content}{padding}{ticks}"


def prose(untrusted: str) -> str:
    """One line that keeps its code spans and no other markup."""
    parts = _CODE_SPAN.split(_one_line(untrusted))
    # Two spans with nothing between them would fuse their backticks.
    spans = [code(part) if index % 2 else _escaped(part) for index, part in enumerate(parts)]
    return "".join(span or _JOINER * (0 < i < len(spans) - 1) for i, span in enumerate(spans))


def fenced(untrusted: str, language: str = "") -> str:
    return verbatim(_without_markers(printable(untrusted)).removesuffix("\n"), language)


def verbatim(content: str | None, language: str) -> str:
    """A fence that changes nothing inside it. None gives a block without a line."""
    fence = "`" * max(3, _longest_ticks(content or "") + 1)
    return "\n".join(part for part in (fence + language, content, fence) if part is not None)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already. A bar ends a cell even inside a code span."""
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(re.sub(r"\\?\|", r"\\|", cell) for cell in line) + " |" for line in lines
    )


def capped(markdown: str, limit: int = MAX_BODY_BYTES) -> str:
    """Cuts between lines, because half a code span would leave its content as markup."""
    if len(markdown.encode()) <= limit:
        return markdown
    room = limit - len(CUT_NOTICE)
    while True:
        kept = markdown.encode()[: max(room, 0)].rpartition(b"\n")[0].decode()
        result = kept + _closing_fence(kept) + CUT_NOTICE
        if len(result.encode()) <= limit or not kept:
            return result
        room = len(kept.encode())


def shortened(untrusted: str, length: int) -> str:
    return untrusted if len(untrusted) <= length else f"{untrusted[: length - 1]}…"


def _closing_fence(markdown: str) -> str:
    opened = ""
    for ticks, rest in _FENCE.findall(markdown):
        if not opened and "`" not in rest:
            opened = ticks
        elif len(ticks) >= len(opened) and not rest.strip():
            opened = ""
    return opened and f"\n{opened}"


def _one_line(untrusted: str) -> str:
    return printable(" ".join(untrusted.split()))


def _escaped(line: str) -> str:
    line = _LINKS_ITSELF.sub(rf"\g<0>{_JOINER}", line)
    line = _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line))
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _without_markers(content: str) -> str:
    return content.replace("<!--", f"<!{_JOINER}--")


def _longest_ticks(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)
