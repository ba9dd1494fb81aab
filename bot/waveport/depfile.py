"""The Make rule in which a compiler lists the files that it has read."""

import re
from collections.abc import Iterable

_NAME = re.compile(r"(?:\\[ #]|\S)+")


def prerequisites(rule: str) -> list[str]:
    names = _NAME.findall(rule.replace("\\\n", " ").partition(": ")[2])
    return [re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names]


def make_rule(target: str, files: Iterable[str]) -> str:
    escaped = (re.sub(r"([ #])", r"\\\1", name).replace("$", "$$") for name in files)
    return f"{target}: {' '.join(escaped)}\n"
