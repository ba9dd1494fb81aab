"""The patterns of waveport.toml."""

import re
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=256)
def _glob(pattern: str) -> re.Pattern[str]:
    """As in .gitignore: without a slash it matches at any depth, and a folder takes all in it."""
    trimmed = pattern.removeprefix("./").rstrip("/")
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"(\*\*/)+\*\*+|\*{3,}", "**", trimmed))
    body = "".join(meanings.get(part) or re.escape(part) for part in parts).removeprefix("/")
    return re.compile(("" if "/" in trimmed else "(?:.*/)?") + body + "(?:/.*)?", re.DOTALL)


def matches(path: str, globs: Iterable[str]) -> bool:
    return any(_glob(pattern).fullmatch(path) for pattern in globs)
